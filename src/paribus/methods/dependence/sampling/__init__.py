"""Drawing some features of a row given the others.

`margins` turns each column into a score or a level, `linking` finds the sets of columns that depend
on each other, and `mixture` fits a Gaussian mixture to each set. `sampler` draws from them, with
`factors` for the algebra and within `bounds`. `realism` tests the draws against held-out rows.
"""

from paribus.methods.dependence.sampling.fitting import Fit, fit_sampler
from paribus.methods.dependence.sampling.sampler import Completions, Sampler

__all__ = ["Completions", "Fit", "Sampler", "fit_sampler"]
