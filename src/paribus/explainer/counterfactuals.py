"""What would have to change."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from paribus.data.arguments.options import Feature, Features, Rows, TableLike
from paribus.explainer.bound import Bound
from paribus.methods.counterfactuals import counterfactuals
from paribus.results.rows.counterfactuals import Counterfactuals


class CounterfactualQuestions(Bound):
    def counterfactuals(
        self,
        X: TableLike | None = None,
        *,
        rows: Rows | None = None,
        target: Hashable | Mapping[Any, Any] = None,
        fixed: Feature | Features = (),
        allowed: Mapping[Any, Any] | None = None,
        where: Callable[[Any], Any] | None = None,
        max_changes: int = 3,
        n: int = 3,
        within_support: bool = False,
    ) -> Counterfactuals:
        """Search for the nearest changes that bring each row's prediction to a target.

        Each changed number adds its change, as a share of its range in X, to the distance, and
        each changed category adds 1. New values are ones that X could hold, unless `allowed` says
        otherwise. An option describes the model, and promises nothing about the world.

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
            A range or list may reach beyond X.
        where : callable, optional
            A condition that every option must pass. It takes a table of changed rows in the form
            of X, and gives one bool for each.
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
            where=where,
            max_changes=max_changes,
            n=n,
            within_support=within_support,
        )
