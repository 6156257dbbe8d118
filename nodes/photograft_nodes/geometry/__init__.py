"""Moving pixels about."""
