"""Pictures made from nothing, at the size of another."""
