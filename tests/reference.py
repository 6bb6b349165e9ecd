"""The reference cases: real tables, a closed-form model, and values from R packages."""

import json

import numpy as np
import pandas as pd

_CERVICAL = {
    "age": "Age",
    "partners": "Number of sexual partners",
    "first_intercourse": "First sexual intercourse",
    "pregnancies": "Num of pregnancies",
    "smokes": "Smokes",
    "smokes_years": "Smokes (years)",
    "hormonal": "Hormonal Contraceptives",
    "hormonal_years": "Hormonal Contraceptives (years)",
    "iud": "IUD",
    "iud_years": "IUD (years)",
    "stds": "STDs",
    "stds_number": "STDs (number)",
    "stds_diagnoses": "STDs: Number of diagnosis",
    "stds_time_first": "STDs: Time since first diagnosis",
    "stds_time_last": "STDs: Time since last diagnosis",
}


def _bike(shared, categorical):
    table = pd.read_csv(shared / "data" / "day.csv")
    table["temp"] = table["temp"] * 47 - 8
    table["hum"] = table["hum"] * 100
    table["windspeed"] = table["windspeed"] * 67
    table["days_since_2011"] = table["instant"] - 1.0
    for name, labels in categorical.items():
        first_code = 1 if name in ("season", "mnth", "weathersit") else 0
        table[name] = pd.Categorical.from_codes(table[name] - first_code, labels)
    return table


def _cervical(shared, categorical):
    raw = pd.read_csv(shared / "data" / "risk_factors_cervical_cancer.csv", na_values="?")
    table = pd.DataFrame({name: raw[header].astype(float) for name, header in _CERVICAL.items()})
    table = table.fillna(table.mode().iloc[0])
    for name, labels in categorical.items():
        table[name] = pd.Categorical(table[name].astype(int).astype(str), labels)
    return table


def load_case(shared, name):
    """The case's JSON, its table and its model."""
    case = json.loads((shared / "reference" / f"{name}.json").read_text())
    prepare = _bike if case["dataset"] == "bike" else _cervical
    table = prepare(shared, case["categorical"])[case["columns"]]
    if case["rows"] is not None:
        table = table.iloc[case["rows"]]

    def model(rows):
        return eval(case["formula"], {"np": np}, {c: np.asarray(rows[c]) for c in rows.columns})

    np.testing.assert_allclose(model(table)[:5], case["prediction_check"]["first_five"], rtol=1e-12)
    return case, table, model
