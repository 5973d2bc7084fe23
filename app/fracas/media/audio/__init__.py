"""Decoded sound mixed to one channel."""
