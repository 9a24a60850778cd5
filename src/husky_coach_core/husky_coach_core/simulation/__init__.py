"""The built-in 2D simulator."""
