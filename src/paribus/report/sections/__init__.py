"""One module for each section of the report: its charts, and the sentences under them."""
