"""The start page, and the docks around the picture."""
