"""Each peer's way of doing a job, as its documentation shows it."""

import logging
from importlib.util import find_spec

import numpy as np
import shap
import xgboost
from PyALE import ale
from sklearn import inspection
from woodelf import WoodelfExplainer
from woodelf.pdp import woodelf_pdp

from benchmarks.race import Peer, explainer

logging.getLogger("PyALE._ALE_generic").setLevel(logging.WARNING)


def _first_output(result, theirs):
    return result.values[..., 0], theirs


def sklearn_pdp(model, X, feature, part, every=1):
    """One feature's curve, at one grid point in `every`."""

    def run(effects):
        grid = {feature: effects[feature].grid[0][::every]}
        return inspection.partial_dependence(
            model, X, [feature], custom_values=grid, method="brute"
        )

    def pair(effects, theirs):
        return effects[feature].values[::every], theirs.average

    return Peer("scikit-learn", run, pair, part * every)


def sklearn_all_pdps(model, X):
    def run(effects):
        return [
            inspection.partial_dependence(
                model, X, [name], custom_values={name: effect.grid[0]}, method="brute"
            ).average[0]
            for name, effect in effects.items()
        ]

    def pair(effects, theirs):
        return np.concatenate([e.values[:, 0] for e in effects.values()]), np.concatenate(theirs)

    return Peer("scikit-learn", run, pair)


def sklearn_pair_pdp(model, X, a, b):
    def run(effect):
        grid = {a: effect.grid[0][::10], b: effect.grid[1][::25]}
        return inspection.partial_dependence(model, X, [a, b], custom_values=grid, method="brute")

    return Peer("scikit-learn", run, lambda e, theirs: (e.values[::10, ::25], theirs.average), 250)


def sklearn_ice(model, X, feature):
    def run(effects):
        grid = {feature: effects[feature].grid[0]}
        return inspection.partial_dependence(
            model, X, [feature], custom_values=grid, kind="individual"
        )

    def pair(effects, theirs):
        return effects[feature].individual, theirs.individual

    return Peer("scikit-learn", run, pair, X.shape[1], turns=3)


def sklearn_importance(model, X, y):
    def run(_):
        scoring = "neg_mean_squared_error"
        return inspection.permutation_importance(model, X, y, scoring=scoring, n_repeats=1)

    def pair(importance, theirs):
        by_name = [importance[name] for name in X.columns]
        return by_name, theirs.importances_mean

    return Peer("scikit-learn", run, pair, 5, tolerance=0.05)  # the shuffles differ


def woodelf_all_pdps(model, X):
    def pair(_, theirs):
        curves, points = theirs
        ours = explainer(model, X).pdp(grid={name: points[name].to_numpy() for name in X.columns})
        return [ours[name].values[:, 0] for name in X.columns], [curves[name] for name in X.columns]

    return Peer(
        "woodelf", lambda _: woodelf_pdp(model, X, 50, centered=False, verbose=False), pair, turns=3
    )


def pyale(model, X, features, part):
    """PyALE places its edges differently, so values are compared on its edges."""

    def run(_):
        return ale(X, model, list(features), grid_size=20, plot=False)

    def pair(_, theirs):
        if len(features) == 1:
            ours = explainer(model, X).ale(features[0], bins=theirs.index.to_numpy())
            return ours.values, theirs["eff"]
        edges = dict(
            zip(features, [theirs.index.to_numpy(), theirs.columns.to_numpy()], strict=True)
        )
        return explainer(model, X).ale(tuple(features), bins=edges).values, theirs

    return Peer("PyALE", run, pair, part, turns=3)


def woodelf_shap(model, rows, background=None):
    def run(_):
        return WoodelfExplainer(model, background).shap_values(rows, verbose=False)

    return Peer("woodelf", run, _first_output)


def xgboost_shap(model, rows, part=1, pairs=False, turns=1):
    some = rows[: len(rows) // part]
    kind = "pred_interactions" if pairs else "pred_contribs"

    def run(_):
        return model.get_booster().predict(xgboost.DMatrix(some, nthread=1), **{kind: True})

    def pair(result, theirs):
        return result.values[: len(some)], theirs[:, :-1, :-1] if pairs else theirs[:, :-1]

    return Peer("XGBoost", run, pair, part, turns=turns)


def shap_tree(model, rows):
    return Peer("shap", lambda _: shap.TreeExplainer(model).shap_values(rows), _first_output)


def shapiq_tree(model, rows, part=1):
    """None where it is not installed: it needs Python 3.12."""
    if not find_spec("shapiq"):
        return None
    import shapiq

    some = rows[: len(rows) // part].to_numpy()

    def run(_):
        return shapiq.TreeExplainer(model, index="SV", max_order=1).explain_X(some)

    def pair(result, theirs):
        by_row = [[values[(j,)] for j in range(some.shape[1])] for values in theirs]
        return result.values[: len(some)], by_row

    return Peer("shapiq", run, pair, part)
