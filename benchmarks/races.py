"""Whole calls beside the peers: construction and verification are part of every time."""

import catboost
from sklearn import inspection as sklearn_inspection

from benchmarks import peers, problems
from benchmarks.race import Peer, explainer, race
from paribus import inspection

HEADER = (
    "| Job | Paribus, s | Peer | Peer, s | Ratio | Must | Largest difference / range |\n"
    "|---|--:|---|--:|--:|--:|--:|"
)


def pdp():
    model, X, _ = problems.boosted()
    job = "PDP, all features, 50 points", lambda: explainer(model, X).pdp()
    return race(*job, peers.woodelf_all_pdps(model, X), must=25) & race(
        *job, peers.sklearn_pdp(model, X, "x0", 20, every=5), must=200
    )


def ice():
    model, X, _ = problems.boosted()
    rows = X[:2000]
    peer = peers.sklearn_ice(model, rows, "x0")
    return race(
        "ICE, all features, 2,000 rows", lambda: explainer(model, rows).ice(), peer, must=20
    )


def ale():
    model, X, _ = problems.boosted()
    peer = peers.pyale(model, X, ["x0"], 20)
    return race("ALE, all features", lambda: explainer(model, X).ale(), peer, must=10)


def importance():
    model, X, y = problems.boosted()
    peer = peers.sklearn_importance(model, X, y)
    return race("Importance, 5 repeats", lambda: explainer(model, X, y).importance(), peer, must=10)


def path_shap():
    model, X, _ = problems.boosted()
    rows = X[:10_000]
    return race(
        "Path-dependent SHAP, 10,000 rows",
        lambda: explainer(model, rows).shap(background="training"),
        peers.xgboost_shap(model, rows, part=4),
        peers.woodelf_shap(model, rows),
        peers.shapiq_tree(model, rows, part=4),
        must=15,
    )


def background_shap():
    model, X, _ = problems.boosted()
    rows, background = X[:10_000], X[-1000:]
    return race(
        "Background SHAP, 10,000 x 1,000 rows",
        lambda: explainer(model, background).shap(rows),
        peers.woodelf_shap(model, rows, background),
        must=15,
    )


def shap_interactions():
    model, X, _ = problems.boosted()
    rows = X[:2000]
    return race(
        "SHAP interactions, 2,000 rows",
        lambda: explainer(model, rows).shap_interactions(background="training"),
        peers.xgboost_shap(model, rows, part=10, pairs=True),
        must=5,
    )


def forest_shap():
    model, X, _ = problems.grown_forest()
    rows = X[:512]
    return race(
        "Path-dependent SHAP, 512 rows, 10 fully grown trees",
        lambda: explainer(model, rows).shap(background="training"),
        peers.shap_tree(model, rows),
        peers.shapiq_tree(model, rows),
        must=15,
    )


def lightgbm_pdp():
    model, X, _ = problems.categorical_classifier()
    numeric = list(X.select_dtypes("number").columns)
    return race(
        "LightGBM classifier with categories, PDP in probability, 20,000 rows",
        lambda: explainer(model, X).pdp(numeric),
        peers.sklearn_pdp(model, X, "x0", len(numeric), every=5),
    )


def catboost_shap():
    model, X, _ = problems.oblivious()
    rows = X[:10_000]

    def theirs(_):
        return model.get_feature_importance(catboost.Pool(rows), type="ShapValues", thread_count=1)

    return race(
        "CatBoost, path-dependent SHAP, 10,000 rows",
        lambda: explainer(model, rows).shap(background="training"),
        Peer("CatBoost", theirs, lambda ours, values: (ours.values, values[:, :-1]), turns=3),
    )


def pipeline_pdp():
    model, X, _ = problems.hourly_pipeline()
    return race(
        "One-hot pipeline on hourly bike rentals, PDP of all features",
        lambda: explainer(model, X).pdp(),
        peers.sklearn_all_pdps(model, X),
    )


def ratios():
    model, X, y = problems.ratio_pipeline()
    return race(
        "LightGBM behind a step that adds ratios, 5,000 rows: PDP",
        lambda: explainer(model, X).pdp(),
        peers.sklearn_all_pdps(model, X),
        must=5,
    ) & race(
        "LightGBM behind a step that adds ratios, 5,000 rows: importance",
        lambda: explainer(model, X, y).importance(),
        peers.sklearn_importance(model, X, y),
        must=3,
    )


def wide():
    model, X, _ = problems.boosted(10_000, 200)
    return race(
        "200 features, 10,000 rows: PDP of all features",
        lambda: explainer(model, X).pdp(),
        peers.sklearn_pdp(model, X, "x0", 200, every=5),
    ) & race(
        "200 features, 10,000 rows: path-dependent SHAP",
        lambda: explainer(model, X).shap(background="training"),
        peers.xgboost_shap(model, X, part=10),
    )


def pairs():
    model, X, _ = problems.boosted()
    return race(
        "Two-feature PDP, 50 x 50 points",
        lambda: explainer(model, X).pdp(("x0", "x3")),
        peers.sklearn_pair_pdp(model, X, "x0", "x3"),
    ) & race(
        "Two-feature ALE",
        lambda: explainer(model, X).ale(("x0", "x3")),
        peers.pyale(model, X, ["x0", "x3"], 1),
    )


def one_row():
    model, X, _ = problems.boosted()
    built, row = explainer(model, X), X[:1]
    return race(
        "One row's path-dependent SHAP on a built Explainer",
        lambda: built.shap(row, background="training"),
        peers.xgboost_shap(model, row, turns=21),
    )


def drop_in():
    model, X, y = problems.boosted()
    some = {"X": X[:10_000], "y": y[:10_000], "n_repeats": 5, "random_state": 0}
    return race(
        "paribus.inspection.partial_dependence, one feature, 10,000 rows",
        lambda: inspection.partial_dependence(model, some["X"], ["x0"]),
        Peer(
            "scikit-learn",
            lambda _: sklearn_inspection.partial_dependence(model, some["X"], ["x0"]),
            lambda ours, theirs: (ours.average, theirs.average),
        ),
    ) & race(
        "paribus.inspection.permutation_importance, 10,000 rows",
        lambda: inspection.permutation_importance(model, **some),
        Peer(
            "scikit-learn",
            lambda _: sklearn_inspection.permutation_importance(model, **some),
            lambda ours, theirs: (ours.importances, theirs.importances),
        ),
    )


def network_pdp():
    model, X, _ = problems.daily_network()
    return race(
        "Generic engine: neural-network pipeline on daily bike rentals, PDP of all features",
        lambda: explainer(model, X).pdp(),
        peers.sklearn_all_pdps(model, X),
        must=3,
    )


MEASURES = [
    *(pdp, ice, ale, importance, path_shap, background_shap, shap_interactions, forest_shap),
    *(lightgbm_pdp, catboost_shap, pipeline_pdp, ratios, wide, pairs, one_row, drop_in),
    network_pdp,
]
