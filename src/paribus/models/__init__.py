"""What a model is: its description by its library, its predictor, its steps and its trees."""
