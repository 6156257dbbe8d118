"""Labelers: each names the regions of a photo."""
