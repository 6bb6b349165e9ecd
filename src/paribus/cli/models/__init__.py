"""Loading, matching and fitting models."""
