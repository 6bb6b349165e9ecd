"""Counterfactuals: the nearest changes to a row that bring its prediction to a target.

`goals` reads the target, and `values` finds what a number may become. `constraints` and `where`
turn the user's limits into `choices`. `search` combines changes, and `shrinking` makes each one as
small as it can be.
"""

from paribus.methods.counterfactuals.method import counterfactuals

__all__ = ["counterfactuals"]
