"""The front door: it binds a model to its data and hands each question to a method.

`Explainer` takes its questions from one module for each group of them.
"""

from paribus.explainer.comparing import compare
from paribus.explainer.core import Explainer, out_of_fold

__all__ = ["Explainer", "compare", "out_of_fold"]
