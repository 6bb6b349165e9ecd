"""One module per tree library. Each has `read(estimator, table) -> Reading`."""
