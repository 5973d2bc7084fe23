"""Cues: each turns a stretch of video into a vector."""
