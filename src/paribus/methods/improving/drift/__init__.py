"""New rows against the explainer's own: what moved, and which feature broke the model."""
