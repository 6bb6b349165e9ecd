"""The engine for any model: stacked calls of its own predict."""
