"""Accumulated local effects.

One construction serves every kind of feature and pair. `layout` turns features into `axis`es,
`design` says which predictions to subtract, `measuring` makes them, `pooling` averages them by
step, `donors` fills the empty steps, `accumulating` adds them up and `errors` follows the noise,
as `jackknife` does for clusters.
"""

from paribus.methods.effects.ale.method import ale

__all__ = ["ale"]
