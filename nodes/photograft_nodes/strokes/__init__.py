"""Brush strokes that follow the photo: guessed from labels, or learned."""
