"""The explainer itself, which binds a model to its data."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from narwhals.dependencies import is_dask_dataframe

from paribus.context.binding import bind, make_runner, make_seed
from paribus.context.context import Context
from paribus.context.deployment import Deployment
from paribus.context.folds import CrossValidated
from paribus.context.level import warn_if_off_level
from paribus.context.reading import Given, checked_clusters
from paribus.data.arguments.options import (
    ByRow,
    Feature,
    Features,
    LinkName,
    Seed,
    TableLike,
    WantedEngine,
)
from paribus.data.dataset import Dataset
from paribus.data.table.carried import Role
from paribus.data.table.reading import open_table
from paribus.data.table.targets import target_names
from paribus.data.types import Scale
from paribus.explainer.counterfactuals import CounterfactualQuestions
from paribus.explainer.effects import EffectQuestions
from paribus.explainer.improving import ImprovingQuestions
from paribus.explainer.report import ReportQuestions
from paribus.explainer.shap import ShapQuestions

if TYPE_CHECKING:
    from distributed import Client

_SHOWN_BLOCKS = 10


class Explainer(
    ImprovingQuestions, EffectQuestions, ShapQuestions, CounterfactualQuestions, ReportQuestions
):
    """A fitted model with the table on which to explain it.

    Paribus changes neither. One explainer can serve several threads, and works after a fork.

    Parameters
    ----------
    model : estimator, pipeline, booster or callable
        The fitted model. It gets tables with the type, columns and dtypes of X. Only an integer
        column turns into floats, if you ask for a fractional value.
    X : pandas, polars, pyarrow or Dask table, 2-D array, or sparse matrix
        The rows to explain and to average over. Strings, categories and booleans are categorical.
    y : array of shape (n,) or (n, targets), optional
        The true values or class labels, which losses need. A Series is matched by label, as in
        every argument with one entry per row.
    sample_weight : array of shape (n,), optional
        Non-negative weights. An integer weight acts as that many copies of a row.
    categorical : names, positions or a mask, optional
        Further columns to treat as labels, such as integer codes.
    feature_names : sequence, optional
        The names to use in calls and results. An array's columns are otherwise x0, x1 and so on.
    name : str, optional
        What to call the model in reports.
    engine : {"auto", "generic", "tree"}
        "auto" reads the model's trees where it can. "tree" raises, with the reason, where not.
    n_jobs : int
        The number of threads, or -1 for one per core. Pass 1 if the model cannot be called from
        several threads at once.
    random_state : int, generator or None
        The seed of all samples and shuffles.
    progress : bool, optional
        By default a bar shows on a terminal or in a notebook once work passes a second.
    client : distributed.Client, optional
        A Dask cluster on which to run, also for a table in memory. A Dask table otherwise uses
        the active client.
    offset : array of shape (n,) or (n, raw scores), or the name of a column of X, optional
        A term on the raw scale that the model was fitted with, such as `base_margin` or
        `init_score`. It needs a known or stated `link`. A named column is no feature, and other
        tables bring their own. SHAP values end with an entry "offset".
    exposure : array of shape (n,), or the name of a column of X, optional
        The exposure of a model fitted with the offset log(exposure). Effects and SHAP values
        explain the rate per unit, and losses compare y with the rate times the exposure.
    link : {"log", "logit", "identity"}, optional
        The link from the prediction to the raw score, for a model that does not show one, such as
        a function or a network. "logit" makes it a classifier, unless y holds fractions.
    returns : {"response", "raw"}
        "raw" says that the model gives the score before `link`.
    pos_label : class, optional
        The one of two classes that results speak of; by default the second.
    threshold : float, optional
        Decide for that class where its probability is at least this. By default decisions follow
        the model's own cut-off. Where that cannot be known, they need this argument.
    one_hot : "auto", False or {name: columns}
        Dummy columns to explain as one categorical feature; the model still gets the columns.
        "auto" finds them by names such as `city_Oslo` and `city_Lima`, where no row has two set.
    clusters : array of shape (n,), or the name of a column of X, optional
        The customer, patient or shop of each row, where rows are not independent. Standard errors
        then count clusters, and inner folds keep them whole. A named column is no feature.

    Examples
    --------
    >>> import pandas as pd
    >>> from paribus import Explainer
    >>> X = pd.DataFrame({"age": [20, 35, 50], "noise": [3, 1, 2]})
    >>> ex = Explainer(lambda rows: 2 * rows["age"], X)
    >>> ex.pdp("age").values[:, 0]
    array([ 40.,  70., 100.])
    """

    def __init__(
        self,
        model: object,
        X: TableLike,
        y: ByRow | None = None,
        *,
        sample_weight: ByRow | None = None,
        categorical: Feature | Features | None = None,
        feature_names: Features | None = None,
        name: str | None = None,
        engine: WantedEngine = "auto",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
        progress: bool | None = None,
        client: "Client | None" = None,
        offset: Feature | ByRow | None = None,
        exposure: Feature | ByRow | None = None,
        link: LinkName | None = None,
        returns: Scale = "response",
        pos_label: Hashable | None = None,
        threshold: float | None = None,
        one_hot: Mapping[Any, Features] | Literal["auto", False] = "auto",
        clusters: Feature | ByRow | None = None,
    ) -> None:
        runner, seed = make_runner(n_jobs, progress), make_seed(random_state)
        deployment = Deployment(link, returns, pos_label, threshold)
        carrying: dict[Role, Any] = {"offset": offset, "exposure": exposure}
        if isinstance(model, CrossValidated):
            if is_dask_dataframe(X):
                raise TypeError("out_of_fold needs X in memory, since folds hold positions in it.")
            source = open_table(X)
            carrying["fold"] = model.fold_of_rows(source.shape[0], source.index)
        given = Given(X, y, sample_weight, categorical, feature_names, carrying, clusters, one_hot)
        if is_dask_dataframe(X) or client is not None:
            from paribus.distributed import ClusterRunner, active_client, bind_partitioned

            client = active_client() if client is None else client
            runner = ClusterRunner(client, progress, n_jobs)
        data: Dataset
        if is_dask_dataframe(X):
            data, chosen, reason = bind_partitioned(model, given, engine, deployment, client)
            n_given, labels = data.n_rows, None
        else:
            data = given.table()
            with given.explaining_errors():
                chosen, reason = bind(model, X, y, data, engine, deployment)
            n_given, labels = data.n_rows, data.labels
            if "fold" in carrying and (carrying["fold"] < 0).any():
                data = data.take(np.flatnonzero(carrying["fold"] >= 0))
            data = checked_clusters(data)
        first = model.models[0] if isinstance(model, CrossValidated) else model
        name = name or getattr(first, "__name__", type(first).__name__)
        (target, *others) = target_names(y) or (None,)
        self._context = Context(
            data,
            chosen,
            reason,
            runner,
            seed,
            str(name),
            deployment=deployment,
            target=None if others else target,
            n_given=None if n_given == data.n_rows else n_given,
            given_labels=None if n_given == data.n_rows else labels,
        )
        warn_if_off_level(self._context)

    @property
    def features(self) -> tuple[Hashable, ...]:
        """The names of the features. A block of dummy columns is one of them."""
        return self._context.schema.names

    @property
    def engine(self) -> Literal["tree", "generic"]:
        """The engine in use: "tree" or "generic"."""
        return self._context.engine.name

    @property
    def engine_reason(self) -> str:
        """Why that engine is in use."""
        return self._context.engine_reason

    def __repr__(self) -> str:
        context = self._context
        shape = f"{context.data.n_rows:,} rows x {len(context.schema.columns):,} features"
        blocks = [f"{name} ({len(own)} columns)" for name, own in context.schema.blocks.items()]
        if blocks:
            shape += f"; one-hot: {', '.join(blocks[:_SHOWN_BLOCKS])}"
        if blocks[_SHOWN_BLOCKS:]:
            shape += f" and {len(blocks) - _SHOWN_BLOCKS:,} more"
        return f"Explainer({context.name}; {shape}; {self.engine} engine)"


def out_of_fold(
    models: Iterable[object] | Mapping[str, Any],
    X: TableLike,
    y: ByRow | None = None,
    folds: Iterable[Any] | None = None,
    **options: Any,
) -> Explainer:
    """An `Explainer` of cross-validated models: each row is predicted by the one that never saw it.

    Positions stay those of X, and rows in no fold are left out. SHAP values explain a row's own
    model against the whole background; their last entry, "fold", holds how far that model's mean
    is from the mean of all. Other tables and `select_features` are refused.

    Parameters
    ----------
    models : list of fitted models, or the result of scikit-learn's `cross_validate`
        That needs `return_estimator=True` and `return_indices=True`, and then no `folds`.
    X, y
        The table of the cross-validation, in memory, and its true values.
    folds : list, optional
        For each model, the positions of its held-out rows, or its `(train, test)` pair.
    **options
        As in `Explainer`.

    Returns
    -------
    Explainer

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import out_of_fold
    >>> X = np.arange(4.0)[:, None]
    >>> models = [lambda rows: rows[:, 0], lambda rows: 10 * rows[:, 0]]
    >>> out_of_fold(models, X, folds=[[0, 1], [2, 3]]).m_plot(0).values[:, 0]
    array([ 0.,  1., 20., 30.])
    """
    return Explainer(CrossValidated.of(models, folds), X, y, **options)
