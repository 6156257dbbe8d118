"""From the light that a sensor recorded to a picture, and back."""
