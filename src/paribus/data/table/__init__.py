"""The way between a user's table and a matrix of numbers."""
