"""Charts of what a feature does."""
