"""Charts of SHAP values."""
