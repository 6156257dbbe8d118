"""What learners see of a photo."""
