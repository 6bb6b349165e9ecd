"""The engine for tree ensembles: compiled walks over a flat forest."""
