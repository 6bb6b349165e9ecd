"""Single rows: the examples, and those that a reader can look up."""
