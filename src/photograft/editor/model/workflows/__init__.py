"""What a user does in several steps: recording, teaching, sketching and exporting."""
