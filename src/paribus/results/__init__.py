"""Frozen values with `to_frame()` and `plot()`."""
