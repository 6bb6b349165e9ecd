"""What one feature, or a pair, does to the prediction."""
