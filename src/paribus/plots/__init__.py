"""One function per chart, from arrays and labels."""
