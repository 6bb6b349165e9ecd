"""Results come back from their files as they were, and bad files say what is wrong with them."""

import dataclasses
import enum
import io
import json
import pickle
import subprocess
import sys
from collections.abc import Mapping
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

import paribus
from paribus import load
from paribus.results.storage import classes, document
from tests.results.samples import CLASSES, cost, results, table


def assert_same(found, expected):
    assert type(found) is type(expected) or isinstance(expected, str)
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, Mapping):
        assert_same(tuple(found.items()), tuple(expected.items()))
    elif isinstance(expected, tuple | list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.fixture
def path(tmp_path):
    results()["ShapValues"].save(tmp_path / "values.paribus")
    return tmp_path / "values.paribus"


def rewrite(path, edit=None, **replaced):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | replaced
    content = json.loads(members["paribus.json"])
    if edit:
        edit(content)
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, member in (members | {"paribus.json": json.dumps(content)}).items():
            archive.writestr(name, member)


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_of_result_comes_back_the_same(name, tmp_path):
    result = results()[name]
    result.save(str(tmp_path / "result"))
    loaded = load(tmp_path / "result")

    assert_same(loaded, result)
    assert repr(loaded) == repr(result)
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())


def test_a_file_is_one_strict_json_document_and_arrays_and_names_no_module(path):
    with ZipFile(path) as archive:
        first, *arrays = archive.namelist()
        text = archive.read(first).decode()
        assert all(isinstance(np.load(archive.open(name)), np.ndarray) for name in arrays)
    assert json.loads(text, parse_constant=pytest.fail)["version"] == 1
    assert "paribus." not in text
    assert not load(path).values.flags.writeable


def test_no_two_fields_of_a_class_share_a_stored_name():
    for name, cls in classes.classes().items():
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else cls._fields
        assert len(classes.attributes(name)) == len(fields)


def test_what_effects_share_is_stored_once(tmp_path):
    paribus.Explainer(cost, table()).ice(grid=3).save(tmp_path / "ice")
    first, *_, last = load(tmp_path / "ice").values()
    assert first._drawn is last._drawn


def test_loading_imports_no_model_library_and_no_matplotlib(path):
    code = "import sys, paribus; paribus.load(sys.argv[1]).reasons(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert "pandas" in done.stdout.split(), done.stderr
    assert not {"sklearn", "numba", "matplotlib"} & set(done.stdout.split())


def test_a_label_that_cannot_be_stored_raises_and_leaves_the_old_file(path):
    before, X = path.read_bytes(), pd.DataFrame({"c": list(enum.Enum("Suit", "CLUBS SPADES"))})
    with pytest.raises(TypeError, match="a Suit cannot be stored"):
        paribus.Explainer(lambda rows: np.ones(len(rows)), X).pdp("c").save(path)
    assert path.read_bytes() == before


def test_a_write_that_fails_midway_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def fail(*args, **options):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(OSError, match="No space"):
        results()["Importance"].save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("kept", [0, 10, 500, -1])
def test_a_cut_file_is_called_cut(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="is cut short"):
        load(path)


def test_other_files_are_called_foreign(path):
    np.savez(arrays := io.BytesIO(), np.arange(3))
    rewrite(path, padding=bytes(10**7))
    for content in (path.read_bytes(), b"a,b\n1,2\n", pickle.dumps([1]), arrays.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a Paribus result"):
            load(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=2), "newer release.*version 2"),
        (lambda d: d["objects"][-1].update({"class": "pathlib:Path"}), "class 'pathlib:Path'"),
        (lambda d: d["objects"][-1]["fields"].update(novel=1), "newer release.*'novel'"),
        (lambda d: d["objects"][-1]["fields"].update(method={"new": []}), "kind 'new'"),
        (lambda d: d["objects"][-1]["fields"].pop("values"), "damaged"),
        (lambda d: d["objects"][0]["fields"].update(name={"object": 0}), "damaged"),
        (lambda d: d["objects"].pop(), "damaged.*no result"),
    ],
)
def test_a_document_that_this_release_cannot_read_says_why(path, edit, message):
    rewrite(path, edit)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_an_array_of_objects_is_never_unpickled(path, monkeypatch):
    np.lib.format.write_array(pickled := io.BytesIO(), np.array([None]), (2, 0))
    rewrite(path, **{"0.npy": pickled.getvalue()})
    monkeypatch.setattr(pickle, "load", pytest.fail)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_changed_byte_is_noticed(path):
    numbers = results()["ShapValues"].base_values.tobytes()
    path.write_bytes(path.read_bytes().replace(numbers, bytes(len(numbers))))
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_a_later_release_upgrades_old_objects_and_fills_in_new_fields(path, monkeypatch):
    def upgrade(name, fields):
        return name, fields | ({"method": "upgraded"} if name == "ShapValues" else {})

    rewrite(path, lambda d: d["objects"][-1]["fields"].pop("notes"))
    monkeypatch.setattr(document, "VERSION", 2)
    monkeypatch.setitem(classes.UPGRADES, 1, upgrade)
    assert (load(path).method, load(path).notes) == ("upgraded", ())
