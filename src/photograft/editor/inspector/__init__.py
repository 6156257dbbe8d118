"""The settings of the selected node."""
