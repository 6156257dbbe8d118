"""Graph files, their lessons, and exports."""
