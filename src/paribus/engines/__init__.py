"""Engines: they predict rows with some columns replaced."""
