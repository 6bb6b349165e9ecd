"""The features, grids, bins and groups of rows that a method is asked about."""
