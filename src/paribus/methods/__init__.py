"""One module per method: the statistics, written once for every engine."""
