"""Answers about single rows."""
