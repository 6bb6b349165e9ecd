"""Engines that ask other engines, and combine their answers."""
