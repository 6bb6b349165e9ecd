"""Holding a reading against the model's own predictions."""
