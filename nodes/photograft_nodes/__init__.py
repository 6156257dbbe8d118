"""The built-in nodes. They are loaded like any plug-in, and use only its API."""
