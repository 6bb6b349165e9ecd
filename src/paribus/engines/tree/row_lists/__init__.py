"""Kernels for trees of any depth, which hold rows as lists."""
