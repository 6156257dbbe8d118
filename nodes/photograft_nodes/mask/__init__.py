"""Making and changing masks."""
