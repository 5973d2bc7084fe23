"""Packets to pictures and sound."""
