"""Predictors, links, pipelines and the readers of tree models."""
