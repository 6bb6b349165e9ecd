"""interpret's explainable boosting machines."""

from functools import partial
from typing import Any

from paribus.models import links
from paribus.models.description import UNKNOWN, Description, Objective
from paribus.models.libraries import NotFittedError, is_a

_LINKS = {"log": links.LOG, "logit": links.LOGIT, "mlogit": links.SOFTMAX}
_OBJECTIVES = {
    "rmse": Objective("mse"),
    "poisson_deviance": Objective("poisson"),
    "gamma_deviance": Objective("gamma"),
    "log_loss": Objective("log_loss"),
}


def describe(model: Any) -> Description:
    if not is_a(model, "EBMModel", "BaseEBM"):
        return Description(model)
    if not hasattr(model, "link_"):
        raise NotFittedError
    is_known = model.link_ in ("identity", *_LINKS)
    return Description(
        model,
        score=partial(_score, model),
        link=_LINKS.get(model.link_),
        is_linear=is_known and all(len(term) == 1 for term in model.term_features_),
        objective=_OBJECTIVES.get(model.objective, UNKNOWN),
        takes_offset=is_known,
    )


def _score(model: Any, table: Any) -> Any:
    return model.eval_terms(table).sum(axis=1) + model.intercept_
