"""glum's generalised linear models."""

from typing import Any

from paribus.models import links
from paribus.models.description import UNKNOWN, Description, Objective
from paribus.models.libraries import NotFittedError, is_a

_LINKS = {"IdentityLink": None, "LogLink": links.LOG, "LogitLink": links.LOGIT}
_OBJECTIVES = {
    "NormalDistribution": Objective("mse"),
    "PoissonDistribution": Objective("poisson"),
    "GammaDistribution": Objective("gamma"),
    "InverseGaussianDistribution": Objective("tweedie", (3.0,)),
    "BinomialDistribution": Objective("log_loss"),
}


def describe(model: Any) -> Description:
    if not hasattr(model, "coef_"):
        raise NotFittedError
    own, has_formula = model.link_instance, model.formula is not None
    # A categorical column is one term, with a coefficient for each of its levels.
    names = () if has_formula else tuple(dict.fromkeys(model.term_names_))
    return Description(
        model,
        score=model.linear_predictor,
        link=_LINKS.get(type(own).__name__, links.Link("linear predictor", own.inverse)),
        is_linear=not has_formula,  # a formula may have terms of several columns
        objective=_objective(model.family_instance),
        takes_offset=True,
        names=names,
        by_position=True,
    )


def _objective(family: Any) -> Objective:
    if is_a(family, "TweedieDistribution"):
        return Objective.of("tweedie", family.power)
    if is_a(family, "NegativeBinomialDistribution"):
        return Objective.of("negative_binomial", family.theta)
    return _OBJECTIVES.get(type(family).__name__, UNKNOWN)
