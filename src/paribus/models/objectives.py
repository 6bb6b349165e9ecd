"""What a model was trained for, as far as the fitted model tells."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from paribus.models.boosters import lightgbm_booster, xgboost_booster
from paribus.models.wrappers.blending import BlendedModel
from paribus.models.wrappers.unwrapping import PER_TARGET, is_a, library_of, unwrap


@dataclass(frozen=True)
class Objective:
    loss: str | None = None
    """The name of the training loss, if it is known and is a loss of the response."""
    parameter: tuple[float, ...] = ()
    """Its power, width or dispersion, or one quantile for each output."""
    predicts: Literal["y", "risk", "time", "rank"] = "y"
    """A survival model gives a risk or a time, and a ranker a score."""
    is_single: bool = False
    """Whether the model rounds its response to single precision."""

    @property
    def is_survival(self) -> bool:
        return self.predicts in ("risk", "time")


UNKNOWN = Objective()
_RISK, _TIME = (Objective("concordance", predicts=each) for each in ("risk", "time"))
_RANK = Objective(predicts="rank")


def objective_of(model: Any) -> Objective:
    """That of the estimator that predicts; for a combination, what its members have in common."""
    last = unwrap(getattr(model, "__self__", model))[1]
    if members := _members(last):
        return common_objective(members)
    packages = {kind.__module__.partition(".")[0] for kind in type(last).__mro__}
    if "sksurv" in packages:
        return _scikit_survival(last)
    if "statsmodels" in packages:
        return _statsmodels(last)
    readers = {"xgboost": _xgboost, "lightgbm": _lightgbm, "catboost": _catboost}
    return readers.get(library_of(last) or "", _scikit_learn)(last)


def common_objective(models: Iterable[Any]) -> Objective:
    found = set(map(objective_of, models))
    kinds, is_single = {each.predicts for each in found}, all(each.is_single for each in found)
    losses = {replace(each, is_single=is_single) for each in found}
    if len(losses) == 1:
        return losses.pop()
    return Objective(None, (), kinds.pop(), is_single) if len(kinds) == 1 else UNKNOWN


def _members(model: Any) -> list[Any]:
    """The models whose responses are averaged, or set side by side."""
    if isinstance(model, BlendedModel):
        return list(model.models)
    if is_a(model, "_BaseStacking"):
        return [model.final_estimator_]
    if is_a(model, "_BaseVoting", "BaseBagging", "OneVsRestClassifier", *PER_TARGET):
        return list(model.estimators_)
    return []


def _objective(loss: str | None, parameter: Any = ()) -> Objective:
    return Objective(loss, tuple(np.atleast_1d(parameter).astype(float).tolist()))


def _xgboost(model: Any) -> Objective:
    settings = json.loads(xgboost_booster(model).save_config())["learner"]["objective"]
    name = settings.pop("name")
    found = _XGBOOST.get(name, _RANK if name.startswith("rank:") else UNKNOWN)
    if name in _XGBOOST_PARAMETERS:
        loss, key = _XGBOOST_PARAMETERS[name]
        text = next(section[key] for section in settings.values() if key in section)
        stored = np.array(text.strip("[]()").split(","), np.float32)
        found = _objective(loss, stored.astype(str))  # 1.3, as typed, and not 1.29999995
    if callable(getattr(model, "objective", None)):  # the settings then name the default
        found = UNKNOWN
    return replace(found, is_single=True)


_XGBOOST = {
    "reg:squarederror": Objective("mse"),
    "reg:absoluteerror": Objective("mae"),
    "reg:squaredlogerror": Objective("msle"),
    "reg:logistic": Objective("cross_entropy"),
    "reg:gamma": Objective("gamma"),
    "count:poisson": Objective("poisson"),
    "binary:logistic": Objective("log_loss"),
    "multi:softprob": Objective("log_loss"),
    "multi:softmax": Objective("log_loss"),
    "survival:cox": _RISK,
    "survival:aft": _TIME,
}
_XGBOOST_PARAMETERS = {
    "reg:tweedie": ("tweedie", "tweedie_variance_power"),
    "reg:quantileerror": ("quantile", "quantile_alpha"),
    "reg:pseudohubererror": ("pseudo_huber", "huber_slope"),
}


def _lightgbm(model: Any) -> Objective:
    text = lightgbm_booster(model).model_to_string(num_iteration=1)
    lines = (line.strip("[]") for line in text.partition("\nparameters:")[2].split("\n"))
    settings = dict(line.partition(": ")[::2] for line in lines)
    name = settings.get("objective")
    if settings.get("reg_sqrt") == "1":  # the loss is then one of the root of y
        return UNKNOWN
    if name in _LIGHTGBM_PARAMETERS:
        return _objective(name, settings[_LIGHTGBM_PARAMETERS[name]])
    return _LIGHTGBM.get(name, UNKNOWN)


_LIGHTGBM: dict[str | None, Objective] = {
    "regression": Objective("mse"),
    "regression_l1": Objective("mae"),
    "mape": Objective("floored_mape"),
    "poisson": Objective("poisson"),
    "gamma": Objective("gamma"),
    "binary": Objective("log_loss"),
    "multiclass": Objective("log_loss"),
    "multiclassova": Objective("cross_entropy"),
    "cross_entropy": Objective("cross_entropy"),
    "lambdarank": _RANK,
    "rank_xendcg": _RANK,
}
_LIGHTGBM_PARAMETERS = {"tweedie": "tweedie_variance_power", "quantile": "alpha", "huber": "alpha"}


def _catboost(model: Any) -> Objective:
    recorded = dict(model.get_metadata())
    settings = json.loads(recorded.get("params", "{}")).get("loss_function")
    settings = settings or json.loads(recorded.get("loss_function", "{}"))  # as in a sum of models
    name = settings.get("type", "")
    if name in _CATBOOST_PARAMETERS:
        loss, key = _CATBOOST_PARAMETERS[name]
        median = "0.5"  # only a quantile may be left out
        return _objective(loss, settings.get("params", {}).get(key, median).split(","))
    return _CATBOOST.get(name, _RANK if name.startswith(_CATBOOST_RANKERS) else UNKNOWN)


_CATBOOST = {
    "RMSE": Objective("mse"),
    "MultiRMSE": Objective("mse"),
    "MAE": Objective("mae"),
    "MAPE": Objective("floored_mape"),
    "Poisson": Objective("poisson"),
    "Logloss": Objective("log_loss"),
    "MultiClass": Objective("log_loss"),
    "MultiLogloss": Objective("log_loss"),
    "CrossEntropy": Objective("cross_entropy"),
    "MultiCrossEntropy": Objective("cross_entropy"),
    "MultiClassOneVsAll": Objective("cross_entropy"),
    "Cox": _RISK,
    "SurvivalAft": _TIME,
}
_CATBOOST_PARAMETERS = {
    "Tweedie": ("tweedie", "variance_power"),
    "Quantile": ("quantile", "alpha"),
    "MultiQuantile": ("quantile", "alpha"),
    "Huber": ("huber", "delta"),
}
_CATBOOST_RANKERS = ("YetiRank", "PairLogit", "Query", "LambdaMart", "Stochastic", "GroupQuantile")


def _scikit_learn(model: Any) -> Objective:
    if is_a(model, "TweedieRegressor"):
        return _objective("tweedie", model.power)
    if is_a(model, "HuberRegressor"):
        return _objective("huber", model.epsilon * model.scale_)
    if is_a(model, "QuantileRegressor"):
        return _objective("quantile", model.quantile)
    if is_a(model, "BaseDecisionTree", "BaseForest"):
        return Objective(_SCIKIT_LEARN_LOSSES.get(model.criterion))
    if is_a(model, "BaseGradientBoosting", "BaseHistGradientBoosting", "BaseSGD", "MLPRegressor"):
        loss = getattr(model, "loss", None)
        if loss == "quantile":
            return _objective(loss, getattr(model, "quantile", None) or model.alpha)
        return Objective(_SCIKIT_LEARN_LOSSES.get(loss))
    found = (loss for loss, names in _SCIKIT_LEARN_CLASSES.items() if is_a(model, *names.split()))
    return Objective(next(found, None))


_SCIKIT_LEARN_LOSSES: dict[Any, str] = {
    "squared_error": "mse",
    "friedman_mse": "mse",
    "absolute_error": "mae",
    "poisson": "poisson",
    "gamma": "gamma",
    "log_loss": "log_loss",
    "entropy": "log_loss",
    "gini": "brier",  # a leaf's Gini impurity is the Brier score of its class shares
}
_SCIKIT_LEARN_CLASSES = {
    "mse": "LinearRegression Ridge RidgeCV ElasticNet LinearModelCV Lars BayesianRidge "
    "ARDRegression OrthogonalMatchingPursuit KernelRidge IsotonicRegression",
    "poisson": "PoissonRegressor",
    "gamma": "GammaRegressor",
    "log_loss": "LogisticRegression MLPClassifier CalibratedClassifierCV",
}


def _statsmodels(results: Any) -> Objective:
    model = getattr(results, "model", None)
    family: Any = getattr(model, "family", model)
    name = type(family).__name__
    if name == "Tweedie":
        return _objective("tweedie", family.var_power)
    if name == "QuantReg":
        return _objective("quantile", results.q)
    if name == "NegativeBinomial" and family is not model:
        return _objective("negative_binomial", family.alpha)
    if name == "NegativeBinomial" and family.loglike_method == "nb2":
        return _objective("negative_binomial", np.asarray(results.params)[-1])
    return _STATSMODELS.get(name, UNKNOWN)


_STATSMODELS = {
    **dict.fromkeys(("OLS", "WLS", "Gaussian"), Objective("mse")),
    **dict.fromkeys(("Logit", "Probit", "Binomial"), Objective("log_loss")),
    **dict.fromkeys(("MNLogit", "OrderedModel"), Objective("log_loss")),
    "Poisson": Objective("poisson"),
    "Gamma": Objective("gamma"),
    "PHReg": _RISK,
    "InverseGaussian": Objective("tweedie", (3.0,)),
}


def _scikit_survival(model: Any) -> Objective:
    """Its models' own `score` reads the direction from this attribute too."""
    return _RISK if getattr(model, "_predict_risk_score", True) else _TIME
