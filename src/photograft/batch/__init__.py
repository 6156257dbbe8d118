"""Running a graph on many photos."""
