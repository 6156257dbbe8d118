"""Learners, the lessons that teach them, and checks of what they have learned."""
