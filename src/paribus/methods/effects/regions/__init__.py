"""Regions: the subgroups of rows within which a feature's centred ICE curves agree.

`splits` finds the best split of some rows, `growing` makes a pruned tree of those, and `rules`
puts each leaf into words.
"""

from paribus.methods.effects.regions.method import regions

__all__ = ["regions"]
