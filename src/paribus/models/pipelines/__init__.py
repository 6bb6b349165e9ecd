"""The steps between X and a model's last step."""
