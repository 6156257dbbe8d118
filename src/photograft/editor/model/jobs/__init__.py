"""Work off the UI thread, and what schedules it."""
