"""Counterfactuals: the nearest changes to a row that bring its prediction to a target.

`goals` reads the target, `values` finds what a number may become, `choices` applies the user's
constraints, `search` combines changes, and `shrinking` makes each one as small as it can be.
"""

from paribus.methods.counterfactuals.method import counterfactuals

__all__ = ["counterfactuals"]
