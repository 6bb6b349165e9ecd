"""SHAP values of a Dask frame, computed partition by partition when they are asked for."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from operator import methodcaller
from typing import Any, NoReturn

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

from paribus.context.context import Context, refuse_large_result
from paribus.context.waiting import warn_of_wait
from paribus.data.arguments.checks import flag, position_of, preview, whole_number
from paribus.data.arguments.messages import Argument, InCommand, InPython, Message
from paribus.data.dataset import Table
from paribus.data.moments import Moments
from paribus.data.types import Floats, Ints, Name, Scale
from paribus.distributed.binding import read_partitioned
from paribus.distributed.broadcast import Broadcast
from paribus.distributed.dataset import Partition, Partitioned
from paribus.distributed.graphs import active_client, merged
from paribus.distributed.runner import ClusterRunner, run_block
from paribus.engines.runner import Runner, merge
from paribus.methods.shap import Explained, Game, Plan, make_plan, pack, read_game, run
from paribus.results.importance import Importance
from paribus.results.labels import RowLabels
from paribus.results.shap.base import wide_names
from paribus.results.shap.values import ShapValues

_NEEDS_SAMPLE = Message(
    "This needs SHAP values in memory, but these stay on the cluster. ",
    InPython("Take some with sample_values(1000), or write all with to_parquet."),
    InCommand("Take a sample with --rows N, or leave out --scheduler."),
)


@dataclass(frozen=True, eq=False)
class _Part:
    """The answer for one partition."""

    explained: Explained
    index: pd.Index
    weights: Floats
    clusters: Ints | None


@dataclass(frozen=True, eq=False)
class _ShapJob:
    game: Game
    plan: Plan
    data: Partitioned
    runner: ClusterRunner
    sent: tuple[Any, Any]
    """The engine and the task, as `_explain` takes them."""
    source: Partitioned
    """`data`, as the graphs read it."""

    @cached_property
    def parts(self) -> list[Any]:
        """One lazy `_Part` per partition that has rows."""
        return self.source.each(_explain, *self.sent, self.plan.block_rows)

    def names(self, stems: Any) -> list[str]:
        """Column names, as text for Parquet: one per stem and output."""
        return [str(name) for name in wide_names(stems, self.game.context.predictor.outputs)]

    def meta(self, names: list[str]) -> pd.DataFrame:
        if len(set(names)) < len(names):
            problem = f"Two columns of the SHAP frame would have one name: {preview(names)}. "
            raise ValueError(
                Message(problem, "Rename a feature", InPython(" with feature_names="), ".")
            )
        return pd.DataFrame(np.empty((0, len(names))), self.data.empty_index, names)


class _OnClient(dd.DataFrame):  # type: ignore[misc]
    """A frame that computes on its explainer's client, also where that is not the default."""

    def __init__(self, expr: Any, job: _ShapJob) -> None:
        super().__init__(expr)
        on_client = job.runner.client.as_current if job.runner.client else nullcontext
        # Plain assignment would overwrite a column of the same name.
        self.__dict__.update(_job=job, _on_client=on_client)

    def compute(self, **options: Any) -> Any:
        with self._on_client():
            return super().compute(**options)

    def to_parquet(self, path: Any, **options: Any) -> Any:
        with self._on_client():
            return super().to_parquet(path, **options)


class _ValuesFrame(_OnClient):
    def __init__(self, job: _ShapJob, names: list[str], base: Floats | None) -> None:
        meta = job.meta(names)
        fill = partial(_to_pandas, meta.columns, base)
        explain = partial(_explain_and_fill, fill, job.plan.block_rows)
        super().__init__(job.source.mapped(explain, meta, *job.sent).expr, job)
        self.__dict__.update(_fill=fill, _as_made=self.expr)

    def to_parquet(self, path: Any, **options: Any) -> Any:
        if self.expr is not self._as_made:
            return super().to_parquet(path, **options)
        # From the parts, so that `importance` can use them too.
        filled, empty = map(dask.delayed(self._fill), self._job.parts), dask.delayed(self._meta)
        partitions = [next(filled) if size else empty for size in self._job.data.sizes]
        frame = dd.from_delayed(partitions, self._meta, verify_meta=False)
        return _OnClient(frame.expr, self._job).to_parquet(path, **options)


class ShapFrame(_ValuesFrame):
    """SHAP values as a lazy Dask frame: the index and partitions of X, and one column per feature.

    With several outputs the columns are named ``"feature|output"``. Nothing is computed until a
    result is asked for, as by ``to_parquet``, and each request computes the values anew.

    Attributes
    ----------
    features, outputs : tuple
    base_values : array of shape (outputs,)
        What each row's values start from: the mean prediction over the background.
    scale, units, engine, n_rows, exact, method, conditional, realism, notes
        As in `ShapValues`.
    """

    features: tuple[Name, ...]
    outputs: tuple[Name, ...]
    base_values: Floats
    scale: Scale
    units: str
    engine: str
    n_rows: int
    exact: bool
    method: str
    conditional: bool
    realism: float | None
    notes: tuple[str, ...]
    _job: _ShapJob

    def __init__(self, job: _ShapJob) -> None:
        game, plan = job.game, job.plan
        super().__init__(job, job.names(game.names), None)
        self.__dict__.update(
            game.context.provenance(game.scale, job.data.n_rows),
            features=game.names,
            base_values=plan.base.copy(),
            exact=plan.exact,
            method=plan.method,
            conditional=game.conditional,
            realism=plan.realism,
            notes=plan.notes,
        )

    def to_frame(self, *, wide: bool = False) -> Any:
        """A lazy frame that stands alone: the values, ``base_value`` and ``prediction``.

        Where the values are sampled, it also has a ``std_error:feature`` column for each.
        `wide=True` gives only the values, as it does in memory.
        """
        if flag("wide", wide):
            return self
        errors = [] if self.exact else [f"std_error:{name}" for name in self.features]
        names = self._job.names([*self.features, "base_value", "prediction", *errors])
        return _ValuesFrame(self._job, names, self._job.plan.base)

    def importance(self, output: Any = None, *, compute: bool = True) -> Any:
        """The weighted mean absolute value of each feature, merged from the partitions.

        Parameters
        ----------
        output : name or position, optional
            One output. By default all are added up.
        compute : bool
            False gives a lazy value. ``dask.compute`` of it and of
            ``to_parquet(path, compute=False).to_delayed()`` explains each row once for both.

        Returns
        -------
        Importance
        """
        job = self._job
        one = None if output is None else position_of(output, self.outputs, "output")
        parts = [dask.delayed(_sizes)(part, one) for part in job.parts]
        fill = partial(_filled, self._blank().importance(output), self.n_rows)
        total = dask.delayed(fill)(merged(parts, merge))
        return job.runner.finish(total, parts, job.data, "SHAP") if compute else total

    def sample_values(self, rows: int = 2_000) -> ShapValues:
        """The values of a seeded sample of rows, in memory, with all the plots of `ShapValues`."""
        game, plan, data = self._job.game, self._job.plan, self._job.data
        size = min(whole_number("rows", rows), self.n_rows)
        cells = size * len(self.features) * len(self.outputs)
        refuse_large_result(cells, "The SHAP values", "Pass fewer rows.")
        table = data.sample(size, game.context.seed)
        return pack(game, plan, table, run(game, plan, table))

    def reasons(self, n: int = 4, **options: Any) -> Any:
        """Each row's largest contributions, as a lazy frame.

        The arguments and columns are those of `ShapValues.reasons`. `row_label` is the index of X.
        """
        job, blank = self._job, self._blank()
        of_values = methodcaller("reasons", n, **options)
        meta = of_values(blank).iloc[:0]
        meta["row_label"] = job.data.empty_index.to_flat_index().array
        parts = job.source.each(
            _reasons, *job.sent, job.plan.block_rows, dask.delayed(blank), of_values
        )
        return _OnClient(dd.from_delayed(parts, meta, verify_meta=False).expr, job)

    def save(self, *_: Any, **__: Any) -> NoReturn:
        """Not for a lazy frame: call it on `sample_values`."""
        raise TypeError(_NEEDS_SAMPLE)

    def _blank(self) -> ShapValues:
        """A result of zeros, which knows how these values are to be labelled."""
        game, k = self._job.game, len(self.outputs)
        table = Table(game.context.schema, np.zeros((1, game.context.schema.width)))
        zeros = Explained(np.zeros((1, len(self.features), k)), np.zeros((1, k)))
        return pack(game, self._job.plan, table, zeros)


def lazy_shap(
    context: Context, X: Any, method: str, max_evals: int | None, **quantity: Any
) -> ShapFrame:
    """`shap` for the rows of a Dask frame: X, or else the context's. The background is read now."""
    runner = context.runner
    if not isinstance(runner, ClusterRunner):
        runner = ClusterRunner(active_client(), runner.progress, 1 if runner.n_threads == 1 else -1)
    data = context.data if X is None else read_partitioned(runner.client, X, context.engine)
    assert isinstance(data, Partitioned)
    if data.schema is not context.schema:
        context = replace(context, engine=context.engine.with_schema(data.schema))
    game = read_game(context, **quantity)
    plan = make_plan(game, data.n_rows, method, max_evals)
    _warn_of_wait(game, plan, data)
    source, sender = data, runner
    if runner.client not in (None, active_client()):
        # Dask computes what is derived from the frame elsewhere, where futures mean nothing.
        source, sender = replace(data, client=None), ClusterRunner(None, False, runner.n_jobs)
    sent = sender.job(game.context.engine, plan.task)
    return ShapFrame(_ShapJob(game, plan, data, runner, sent, source))


def _warn_of_wait(game: Game, plan: Plan, data: Partitioned) -> None:
    cores = sum(data.client.nthreads().values()) if data.client else CPU_COUNT
    share = ceil(data.n_rows / max(1, min(cores, len(data.pieces))))
    what = f"Each request for the SHAP values of {data.n_rows:,} rows"
    remedy = Message("For a sample, pass ", Argument("rows", 500), ".")
    one_core = replace(game.context, runner=Runner())
    warn_of_wait(one_core, what, remedy, share * plan.predictions, game.scale, share * plan.seconds)


def _explain(partition: Partition, engine: Broadcast, task: Broadcast, size: int) -> _Part:
    fields = zip(*(run_block(block, engine, task) for block in partition.blocks(size)), strict=True)
    joined: Any = [None if each[0] is None else np.concatenate(each) for each in fields]
    return _Part(
        Explained(*joined), partition.index, partition.table.weights, partition.table.clusters
    )


def _explain_and_fill(fill: Any, size: int, partition: Partition, *sent: Broadcast) -> pd.DataFrame:
    return fill(_explain(partition, sent[0], sent[1], size))


def _reasons(
    partition: Partition, engine: Broadcast, task: Broadcast, size: int, blank: ShapValues, of: Any
) -> pd.DataFrame:
    values, predictions, std_error = _explain(partition, engine, task, size).explained
    table, positions = partition.table, partition.start + np.arange(len(values))
    labels = RowLabels(partition.index, is_default=False)
    rows = replace(blank._rows, numbers=table.numbers, positions=positions, labels=labels)
    errors = np.zeros(values.shape) if std_error is None else std_error
    return of(replace(blank, values=values, predictions=predictions, std_error=errors, _rows=rows))


def _to_pandas(names: pd.Index, base: Floats | None, part: _Part) -> pd.DataFrame:
    values, predictions, std_error = part.explained
    arrays = [values]
    if base is not None:
        arrays += [np.broadcast_to(base, predictions.shape), predictions]
        arrays += [] if std_error is None else [std_error]
    cells = np.hstack([array.reshape(len(values), -1) for array in arrays])
    return pd.DataFrame(cells, part.index, names, copy=False)


def _sizes(part: _Part, output: int | None) -> Moments:
    sizes = np.abs(part.explained.values)
    sizes = sizes.sum(axis=2) if output is None else sizes[..., output]
    return Moments.of(sizes, part.weights, part.clusters)


def _filled(blank: Importance, n_rows: int, sizes: Moments) -> Importance:
    mean = sizes.mean
    return replace(
        blank, values=mean, std_error=sizes.std_error, repeats=mean[:, None], n_rows=n_rows
    )
