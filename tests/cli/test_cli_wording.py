"""Errors speak of the command's options, not of Python arguments."""

import joblib
import pytest
from sklearn.linear_model import Ridge

from paribus.cli.wording import in_options
from paribus.data.arguments.messages import Message, Y


@pytest.fixture
def explain(run, houses):
    joblib.dump(Ridge().fit(houses[["floor area", "rooms"]], houses["price"]), "m.pkl")
    houses.assign(debt=-1, day="2024-01-31", partial=[None, 1] * 120).to_csv(
        "more.csv", index=False
    )
    return lambda words: run(f"{words} more.csv -m m.pkl --trust-pickle")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("pdp --grid 2000000", "--grid 2,000,000 is past the limit"),
        ("pdp -f rooms --by rooms", "'rooms' is both a feature and --by."),
        ("pdp -f rooms,floor_area --by rooms", "--by"),
        ("pdp --jobs 0", "--jobs must be"),
        ("pdp --engine tree", "Pass --engine auto"),
        ("pdp --weight debt", "--weight must not be negative"),
        ("pdp --weight partial", "--weight has missing"),
        ("pdp --weight day", "--weight names 'day', which does not hold numbers"),
        ("ice -f rooms,floor_area", "repeat --feature"),
        ("importance -t price --loss wrong", "scorer's name."),
    ],
)
def test_a_refusal_names_the_option(explain, words, expected):
    message = explain(words).error()
    assert expected in message
    assert "=" not in message


def test_the_users_names_are_not_reworded():
    message = Message(Y, " has the labels ['X', 'n_jobs'], but the classes are ['y', 'by='].")
    assert in_options(message) == "the target" + message[1:]


def test_a_models_own_error_is_not_reworded(explain, houses):
    houses.assign(rooms=[None, 1] * 120).to_csv("more.csv", index=False)
    assert "Input X contains NaN" in explain("pdp").error()


def test_a_results_notes_are_shown_in_terms_of_flags(run, houses):
    twin = houses["floor area"] + houses["rooms"]
    houses.assign(twin=twin).to_csv("twins.csv", index=False)
    assert "Try --grouped or --conditional." in run("importance twins.csv -t price").err
