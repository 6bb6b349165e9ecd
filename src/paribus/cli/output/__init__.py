"""From a result to a table or a picture."""
