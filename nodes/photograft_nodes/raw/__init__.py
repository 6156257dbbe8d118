"""Developing RAW files otherwise than by default."""
