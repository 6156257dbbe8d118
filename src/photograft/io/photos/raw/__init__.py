"""Camera RAW files: what they hold, and their default development."""
