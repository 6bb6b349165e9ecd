"""Comparisons of models, of subgroups and of sets of features."""
