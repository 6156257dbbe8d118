"""What is open, how it came to be so, and how it is recovered after a crash."""
