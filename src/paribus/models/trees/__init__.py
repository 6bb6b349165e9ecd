"""The forest format and its readers."""
