"""Kernels for shallow trees, which hold rows as bits."""
