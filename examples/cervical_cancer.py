"""Cervical cancer and a random forest: ALE on a probability, with skewed and missing answers.

The figures describe a model of 858 patients with 55 positive biopsies. They are not medical facts.

Data: Cervical Cancer (Risk Factors), UCI Machine Learning Repository, doi:10.24432/C5Z310,
CC BY 4.0. Fernandes, K., Cardoso, J. S. and Fernandes, J. (2017). Transfer learning with partial
observability applied to cervical cancer screening. Iberian Conference on Pattern Recognition and
Image Analysis, 243-250. Springer.
"""

import pandas as pd
from figures import arguments, panels, save
from sklearn.ensemble import RandomForestClassifier

from paribus import Explainer

FEATURES = {
    "Age": "age",
    "Number of sexual partners": "partners",
    "First sexual intercourse": "age at first intercourse",
    "Num of pregnancies": "pregnancies",
    "Smokes (years)": "years of smoking",
    "Hormonal Contraceptives (years)": "years of hormonal contraception",
    "IUD (years)": "years with an IUD",
    "STDs (number)": "STDs",
    "STDs: Number of diagnosis": "STD diagnoses",
}


def read(path):
    """Missing answers stay missing: the forest takes them, and ALE shows their effect."""
    raw = pd.read_csv(path, na_values="?")
    return raw[list(FEATURES)].rename(columns=FEATURES), raw["Biopsy"].map(
        {0: "benign", 1: "cancer"}
    )


def main(data, folder):
    X, y = read(data)
    model = RandomForestClassifier(300, min_samples_leaf=3, random_state=0).fit(X, y)
    explainer = Explainer(model, X, y)

    explainer.ale(["age", "years of hormonal contraception"], bins=30).plot(panels(2))
    save(folder / "ale_cervical.png")

    effect = explainer.ale(("age", "pregnancies"))
    left, right = panels(2, 5.6, 4.4)
    effect.plot(left)
    effect.plot(right, view="counts")
    save(folder / "ale_cervical_pair.png")


if __name__ == "__main__":
    main(*arguments(__doc__, "risk_factors_cervical_cancer.csv"))
