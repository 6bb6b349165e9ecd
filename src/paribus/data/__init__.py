"""Tables, column kinds and row blocks."""
