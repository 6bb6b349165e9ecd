"""A block of dummies gives the effects of the category that it was made from."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paribus import Explainer
from tests.methods.effects.ale.tables import mixed_table, tangled

X = mixed_table()
DUMMIES = pd.get_dummies(X, columns=["size"])


def on_dummies(rows):
    sizes = rows.filter(like="size_")
    assert (sizes.sum(axis=1) == 1).all()
    return tangled(rows.assign(size=sizes.idxmax(axis=1).str.removeprefix("size_")))


@pytest.mark.parametrize(
    "call",
    [
        lambda ex: ex.pdp(["size", ("size", "a")], grid=3),
        lambda ex: ex.pdp("a", by="size", grid=3),
        lambda ex: ex.ice("size", rows=[0, 1]),
        lambda ex: ex.ale(["size", ("size", "a")], bins=3),
        lambda ex: ex.overlay("size"),
        lambda ex: ex.extrapolation("size"),
        lambda ex: ex.regions("b", grid=3),
        lambda ex: ex.interactions(["size", "b"], rows=list(range(30))),
        lambda ex: ex.monotonicity({"b": "up"}, rows=[0, 1, 2]),
    ],
)
def test_every_effect_equals_that_of_the_category(call):
    folded, plain = (
        Explainer(on_dummies, DUMMIES),
        Explainer(tangled, X[[*DUMMIES.columns[:4], "size"]]),
    )
    pd.testing.assert_frame_equal(call(folded).to_frame(), call(plain).to_frame())


def test_the_columns_of_a_block_share_one_effect():
    ex = Explainer(on_dummies, DUMMIES.iloc[:, ::-1])

    effects = ex.pdp(list(DUMMIES.columns), grid=2)

    assert list(effects) == ["a", "b", "colour", "flag", "size"]
    assert effects["size_L"] is effects[2] is effects["size"]
    assert effects[3] is effects["flag"]
    assert_allclose(ex.pdp(1).values, effects["size"].values)
    with pytest.raises(ValueError, match="one_hot=False"):
        ex.monotonicity({"size_L": "up"})
    with pytest.raises(ValueError, match="one feature twice"):
        ex.pdp(("size_L", "size_M"))
