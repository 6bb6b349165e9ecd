"""Vector instructions that numba does not reach by itself."""
