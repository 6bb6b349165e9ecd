"""Names of scikit-learn's that are no public API, and whose loss no error would show.

Such a name is read with a default, or only compared. Each test here fails when one goes.
"""

import ast
import inspect
import re
from pathlib import Path

import sklearn
from packaging.version import Version
from sklearn import calibration
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.utils import all_estimators

import paribus
from paribus.models import libraries
from tests.models.zoo import MIXED, PLAIN, Y

SOURCE = Path(paribus.__file__).parent
CLASSES = {base for _, kind in all_estimators() for base in kind.__mro__}


def test_every_private_name_that_is_read_with_a_default_is_still_there():
    fitted = HistGradientBoostingRegressor(max_iter=1).fit(PLAIN, Y, sample_weight=1 + 0 * Y)
    holders = {"_fitted_with_sw": fitted, "_predictors": fitted}
    newer = {"_CLASSIFIER_RESPONSE_METHODS", "_ensure_logits", "_categorical_encoder"}
    if Version(sklearn.__version__).release >= (1, 10):
        holders |= dict.fromkeys(["_CLASSIFIER_RESPONSE_METHODS", "_ensure_logits"], calibration)
    if "categorical_features" in inspect.signature(RandomForestRegressor).parameters:
        forest = RandomForestRegressor(1, max_depth=1, categorical_features="from_dtype")
        holders["_categorical_encoder"] = forest.fit(MIXED, Y)
    assert [name for name, holder in holders.items() if not hasattr(holder, name)] == []

    folders = ("models", "methods/losses", "inspection", "cli/models", "context")
    text = "".join(path.read_text("utf-8") for f in folders for path in (SOURCE / f).rglob("*.py"))
    quiet = re.findall(r'(?:get|has)attr\([^,]+, "(_[a-zA-Z]\w+)"|"(_[a-z]\w+)" in ', text)
    assert {"".join(groups) for groups in quiet} <= holders.keys() | newer


def test_every_method_whose_override_is_watched_is_still_one_of_scikit_learns():
    watched = [name for name in libraries._PREDICTING if name.startswith("_")]
    assert [name for name in watched if not any(name in vars(kind) for kind in CLASSES)] == []


def test_every_class_that_is_recognised_by_its_name_still_has_it():
    named = {
        word
        for path in (SOURCE / "models/libraries/sklearn").glob("*.py")
        if path.name != "steps.py"  # it also names the steps of other libraries
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.fullmatch(r"(_?[A-Z]\w+ ?)+", str(node.value))
        for word in str(node.value).split()
        if isinstance(node.value, str) and not word.isupper()
    }
    assert len(named) > 40
    assert named - {kind.__name__ for kind in CLASSES} == set()
