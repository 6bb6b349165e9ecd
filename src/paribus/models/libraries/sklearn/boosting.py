"""AdaBoost and isolation forests: functions of many small trees, which are read as one forest."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.models import links
from paribus.models.libraries.sklearn.members import on_columns
from paribus.models.libraries.sklearn.trees import are_single_trees
from paribus.models.tree_model import Unsupported
from paribus.models.wrappers.composition import Composition, Part, Site


def _forest(
    model: Any, site: Site, values: list[Floats], outputs: Any = None, columns: Any = None
) -> Part:
    from paribus.models.libraries.sklearn.leaf_tables import LeafTables

    count = len(values)
    columns = columns or [np.arange(model.n_features_in_)] * count
    return site.part(LeafTables(model.estimators_, values, outputs or [0] * count, columns))


def isolation_forest(model: Any, method: str, site: Site) -> Composition:
    """Its score is -2^(-mean depth / usual depth), less its offset."""
    from sklearn.ensemble._iforest import _average_path_length

    if method != "decision_function":
        raise Unsupported("only its decision function is read")
    usual = len(model.estimators_) * _average_path_length([model._max_samples])[0]
    paths = zip(model._decision_path_lengths, model._average_path_length_per_tree, strict=True)
    depths = [(to_leaf + within - 1.0)[:, None] / usual for to_leaf, within in paths]
    takes_some = model._max_features != model.n_features_in_
    part = _forest(model, site, depths, columns=model.estimators_features_ if takes_some else None)
    return Composition([part], finish=partial(_isolation_score, model.offset_))


def _isolation_score(offset: float, depths: Floats) -> Floats:
    return np.asarray(-np.exp2(-depths) - offset)


def adaboost_classifier(model: Any, method: str, site: Site) -> Composition:
    """Each member votes for one class, and against the others."""
    count = model.n_classes_
    shares = (model.estimator_weights_ / model.estimator_weights_.sum())[: len(model.estimators_)]
    votes = np.array([[-2.0], [2.0]]) if count == 2 else (count * np.eye(count) - 1) / (count - 1)
    respond = links.LOGIT.respond if count == 2 else links.SOFTMAX.respond
    finish, slope = (respond, 1 / (count - 1)) if method == "predict_proba" else (None, 1.0)
    if are_single_trees(model.estimators_):
        decided = [tree.tree_.value[:, 0].argmax(axis=1) for tree in model.estimators_]
        values = [share * votes[each] for share, each in zip(shares, decided, strict=True)]
        part = _forest(model, site, values)
        return Composition([part], [slope * np.eye(site.width)], finish=finish)
    arrays = on_columns(site)
    parts = [arrays.part(member) for member in model.estimators_]
    tallies = [slope * share * votes for share in shares]
    return Composition(parts, finish=partial(_tallied, parts, tallies, finish))


def _tallied(parts: list[Part], tallies: list[Floats], finish: Any, outputs: Floats) -> Floats:
    each = zip(parts, tallies, np.split(outputs, len(parts), axis=1), strict=True)
    scores = np.sum([tally[part.predictor.decide(own)] for part, tally, own in each], axis=0)
    return np.asarray(scores if finish is None else finish(scores))


def adaboost_regressor(model: Any, method: str, site: Site) -> Composition:
    """The weighted median of its members."""
    count = len(model.estimators_)
    weights = model.estimator_weights_[:count]
    if not are_single_trees(model.estimators_):
        arrays = on_columns(site)
        parts = [arrays.part(member) for member in model.estimators_]
        return Composition(parts, finish=partial(_median, weights))
    # A leaf gives its rank among all leaves, which tells both its value and its tree's weight.
    # Small integers sort several times faster than an argsort of floats, and add without rounding.
    values = [tree.tree_.value[:, 0, 0] for tree in model.estimators_]
    sizes, flat = [len(each) for each in values], np.concatenate(values)
    order = np.argsort(flat, kind="stable")
    ranks = np.split(np.argsort(order)[:, None].astype(np.float64), np.cumsum(sizes)[:-1])
    part = _forest(model, site, ranks, outputs=list(range(count)))
    by_rank = flat[order], np.repeat(weights, sizes)[order]
    return Composition([part], finish=partial(_median_by_rank, *by_rank))


def _middle(weights: Floats) -> Ints:
    """From `(members, n)` weights in sorted order, the first place that reaches half their sum."""
    for before, own in pairwise(weights):  # several times quicker than `cumsum`
        own += before
    return np.asarray((weights < 0.5 * weights[-1]).sum(axis=0))


def _median(weights: Floats, outputs: Floats) -> Floats:
    order, rows = np.argsort(outputs, axis=1), np.arange(len(outputs))
    return np.asarray(outputs[rows, order[rows, _middle(weights.take(order.T))]])


def _median_by_rank(values: Floats, weights: Floats, outputs: Floats) -> Floats:
    ranks = outputs.astype(np.int32, order="C")
    ranks.sort(axis=1)
    return np.asarray(values[ranks[np.arange(len(ranks)), _middle(weights.take(ranks.T))]])
