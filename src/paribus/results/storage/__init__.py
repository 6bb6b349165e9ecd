"""Saving results in files, and loading them. docs/results.md describes the format."""
