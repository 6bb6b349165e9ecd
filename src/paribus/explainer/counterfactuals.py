"""What would have to change."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

from paribus.data.arguments.options import (
    Feature,
    Features,
    Rows,
    TableLike,
)
from paribus.explainer.bound import Bound
from paribus.methods.counterfactuals import counterfactuals
from paribus.results.rows.counterfactuals import Counterfactuals

if TYPE_CHECKING:
    pass


class CounterfactualQuestions(Bound):
    def counterfactuals(
        self,
        X: TableLike | None = None,
        *,
        rows: Rows | None = None,
        target: Hashable | Mapping[Any, Any] = None,
        fixed: Feature | Features = (),
        allowed: Mapping[Any, Any] | None = None,
        max_changes: int = 3,
        n: int = 3,
        within_support: bool = False,
    ) -> Counterfactuals:
        """The nearest changes found that bring each row's prediction to a target.

        Distance is the sum over changed features of |change| / the feature's range in X, or 1 for
        a category; a one-hot block is one feature. New values are within the range of X, among its
        levels, no finer than its decimals and never missing. Undoing any one change of an option
        misses the target. An option describes the model, and promises nothing about the world.

        Parameters
        ----------
        X : table, optional
            The rows to change; by default the Explainer's own.
        rows : int, positions or mask, optional
            A seeded sample of that many of them, or those chosen.
        target : class or (low, high), optional
            A class, or a range of the response with None for an open end. For two classes the
            default is the other decision. Of several outputs, `{output: (low, high)}` names some.
        fixed : feature or list of features
            Those that must not change.
        allowed : mapping, optional
            From a feature to "up", "down", a tuple `(low, high)`, or a list of levels or values.
        max_changes : int
            The most features that one option changes.
        n : int
            The most options for one row. They change different sets of features.
        within_support : bool
            Leave out the options that are unlike any row of X.

        Returns
        -------
        Counterfactuals
            A row that is on target already gets one unchanged option. `unsolved` lists the rows
            for which none was found, which proves no impossibility.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"amount": [500, 1400, 3000], "income": [20, 23, 90]})
        >>> ex = Explainer(lambda rows: rows["amount"] / rows["income"], X)
        >>> ex.counterfactuals(rows=[1], target=(None, 50), fixed="income").to_frame()["text"][0]
        'amount 1,150 in place of 1,400'
        """
        return counterfactuals(
            self._current(),
            X,
            rows=rows,
            target=target,
            fixed=fixed,
            allowed=allowed,
            max_changes=max_changes,
            n=n,
            within_support=within_support,
        )
