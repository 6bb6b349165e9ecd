from paribus.methods.shap.sampling import paired_cost

__all__ = ["paired_cost"]
