"""A torch module is explained as it predicts in service, and left as it was found."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paribus import Explainer

torch = pytest.importorskip("torch")

X = np.random.default_rng(0).normal(size=(30, 3))
SLOPES = [2.0, 0.0, -1.0]
EXPECTED = (X - X.mean(axis=0)) * SLOPES


def linear(dtype=torch.float32):
    layer = torch.nn.Linear(3, 1, dtype=dtype)
    layer.weight.data[0] = torch.tensor(SLOPES)
    return layer


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_any_table_reaches_the_module_in_its_own_precision(dtype, make_frame):
    tables = (
        X,
        torch.tensor(X, requires_grad=True),
        make_frame(pd.DataFrame(X, columns=list("abc"))),
    )
    for table in tables:
        assert_allclose(Explainer(linear(dtype), table).shap().values[..., 0], EXPECTED, atol=1e-5)


def test_a_function_of_tensors_gets_tensors_and_may_return_gradients():
    layer, table = linear(), torch.tensor(X, dtype=torch.float32)
    for model in (lambda rows: layer(rows)[:, 0], layer.forward, layer.__call__):
        explainer = Explainer(model, table, layer(table))
        assert_allclose(explainer.shap(table[:2]).values[..., 0], EXPECTED[:2], atol=1e-5)
    assert explainer.importance().baseline < 1e-10


def test_a_module_in_training_is_evaluated_and_left_as_it_was():
    net = torch.nn.Sequential(torch.nn.BatchNorm1d(3), torch.nn.Dropout(), linear())
    net[2].eval()
    before = copy.deepcopy(net)
    found = Explainer(net, X, n_jobs=2).shap().predictions

    assert [part.training for part in net.modules()] == [True, True, True, False]
    torch.testing.assert_close(net.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert_allclose(found, before.eval()(torch.tensor(X).float()).detach(), atol=1e-5)


def test_integers_stay_integers_only_for_an_embedding():
    codes = np.arange(30).reshape(10, 3) % 4
    bag = torch.nn.EmbeddingBag(4, 1, mode="sum")
    weights = bag.weight.detach().numpy()[:, 0]

    assert_allclose(
        Explainer(bag, codes).shap().predictions[:, 0], weights[codes].sum(1), atol=1e-5
    )
    found = Explainer(linear(), codes).pdp(0, grid=[0.0, 0.5]).values
    assert found[1] - found[0] == pytest.approx(1, abs=1e-5)


def test_a_module_that_takes_a_frame_gets_one():
    class ByName(torch.nn.Module):
        def forward(self, rows):
            return torch.tensor((rows["k"] == "x").to_numpy(float))

    table = pd.DataFrame({"k": list("xyyy")})
    assert Explainer(ByName(), table).pdp("k").values[:, 0].tolist() == [1, 0]


def test_what_a_module_cannot_take_or_give_is_named():
    with pytest.raises(TypeError, match="takes numbers, but X holds other values"):
        Explainer(linear(), pd.DataFrame({"a": [1.0], "b": [2.0], "c": ["x"]}))
    with pytest.raises(TypeError, match="returned a tuple"):
        Explainer(torch.nn.GRU(3, 1), X)


def exported(module, rows):
    return torch.export.export(module, (rows,), dynamic_shapes=({0: torch.export.Dim("rows")},))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "deploy",
    [
        exported,
        lambda module, rows: exported(module, rows).module(),
        lambda module, rows: torch.jit.script(module),
        lambda module, rows: torch.jit.freeze(torch.jit.trace(module, rows)),
    ],
    ids=["program", "exported", "scripted", "frozen"],
)
def test_a_module_is_explained_alike_in_each_form_of_deployment(deploy):
    layers = torch.nn.Embedding(5, 1), torch.nn.Flatten(), linear()
    codes = np.random.default_rng(0).integers(5, size=X.shape)
    for module, table in [(linear(torch.float64), X), (torch.nn.Sequential(*layers), codes)]:
        found = Explainer(deploy(module.eval(), torch.tensor(table)), table).pdp(0)
        assert_allclose(found.values, Explainer(module, table).pdp(0).values, atol=1e-6)
