"""Drawing some features of a row given the others.

`margins` turns each column into a normal score or a level, `linking` finds the sets of columns
that depend on each other, `mixture` fits one Gaussian mixture to each set, `sampler` draws from
them, and `realism` tests the draws against held-out rows.
"""

from paribus.methods.dependence.sampling.fitting import Fit, fit_sampler
from paribus.methods.dependence.sampling.sampler import Sampler

__all__ = ["Fit", "Sampler", "fit_sampler"]
