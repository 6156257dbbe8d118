"""The picture, and the tools that work on it."""
