"""Learn the rules of an unknown site generator from the links that work."""
