from paribus.models.libraries.catboost.statistics import *  # noqa: F403
