"""One model bound to one table."""
