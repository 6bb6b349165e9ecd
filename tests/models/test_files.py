"""Files that are often taken for saved models are named for what they are."""

import json
import pickle
import struct
from types import SimpleNamespace

import pytest

from paribus.cli.models.model_files import load_model
from tests.models.zoo import CAT, LGB, PLAIN, XGB, Y, cb, lgb, xgb

OPTIONS = SimpleNamespace(model_format=None, trust_pickle=False)


def xgboost_dump(form):
    booster = xgb.XGBRegressor(**XGB).fit(PLAIN, Y).get_booster()
    return lambda path: booster.dump_model(str(path), dump_format=form)


def lightgbm_dump(path):
    path.write_text(json.dumps(lgb.LGBMRegressor(**LGB).fit(PLAIN, Y).booster_.dump_model()))


def old_binary(path):
    """No XGBoost writes this format any more: 136 bytes of numbers, then two counted names."""
    names = b"".join(struct.pack("<Q", len(name)) + name for name in (b"reg:linear", b"dart"))
    path.write_bytes(struct.pack("<fI", 0.5, 4).ljust(136, b"\0") + names + bytes(200))


def catboost_json(path):
    cb.CatBoostRegressor(**CAT).fit(PLAIN, Y).save_model(str(path), format="json")


@pytest.mark.parametrize(
    ("name", "write", "reason"),
    [
        ("m.json", lambda path: xgboost_dump("json")(path), "dump, which XGBoost"),
        ("m.txt", lambda path: xgboost_dump("text")(path), "dump, which XGBoost"),
        ("m.json", lightgbm_dump, "dump, which LightGBM"),
        ("m.xgb", old_binary, "old binary format"),
        ("m.json", catboost_json, "--model-format catboost"),
        ("m.xgb", lambda path: path.write_bytes(pickle.dumps([])), "is a pickle"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_named_for_what_it_is(tmp_path, name, write, reason):
    write(tmp_path / name)
    with pytest.raises(ValueError, match=reason):
        load_model(tmp_path / name, OPTIONS)
