"""Decoded pictures made plain and small, and cut into shots."""
