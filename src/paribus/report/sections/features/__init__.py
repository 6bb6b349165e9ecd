"""What each feature does: its charts, and their sentences."""
