"""Models that hold other models."""
