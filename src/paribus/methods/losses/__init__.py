"""Losses, and how y lines up with predictions."""
