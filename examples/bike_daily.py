"""Daily bike rentals and a random forest: ALE beside partial dependence.

Data: day.csv of Bike Sharing, UCI Machine Learning Repository, doi:10.24432/C5W894, CC BY 4.0.
Fanaee-T, H. and Gama, J. (2013). Event labeling combining ensemble detectors and background
knowledge. Progress in Artificial Intelligence. doi:10.1007/s13748-013-0040-3
"""

import calendar

import pandas as pd
from figures import arguments, panels, save
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from paribus import Explainer

WEATHER = ["temperature", "humidity", "wind speed"]


def read(path):
    """The table in its real units: degrees Celsius, percent and labels."""
    raw = pd.read_csv(path)
    labelled = pd.Categorical.from_codes
    X = pd.DataFrame(
        {
            "season": labelled(raw.season - 1, ["winter", "spring", "summer", "autumn"]),
            "year": labelled(raw.yr, ["2011", "2012"]),
            "month": labelled(raw.mnth - 1, calendar.month_abbr[1:]),
            "holiday": labelled(raw.holiday, ["no", "yes"]),
            "weekday": labelled((raw.weekday - 1) % 7, calendar.day_abbr[:]),
            "working day": labelled(raw.workingday, ["no", "yes"]),
            "weather": labelled(raw.weathersit - 1, ["clear", "misty", "rain or snow"]),
            "temperature": 47 * raw.temp - 8,
            "humidity": 100 * raw.hum,
            "wind speed": 67 * raw.windspeed,
            "days since 2011": raw.instant - 1,
        }
    )
    return X, raw.cnt.rename("rentals")


def fit(X, y):
    categories = list(X.select_dtypes("category"))
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), categories), remainder="passthrough"
    )
    forest = RandomForestRegressor(100, min_samples_leaf=3, max_features=0.5, random_state=0)
    return make_pipeline(encoder, forest).fit(X, y)


def main(data, folder):
    X, y = read(data)
    explainer = Explainer(fit(X, y), X, y)

    explainer.ale(WEATHER).plot(panels(3, 3.8, 3.4), sharey=True)
    save(folder / "ale.png")
    explainer.pdp(WEATHER).plot(panels(3, 3.8, 3.4), sharey=True)
    save(folder / "pdp.png")
    explainer.overlay("temperature").plot()
    save(folder / "overlay.png")
    explainer.associations().plot()
    save(folder / "associations.png")
    explainer.ale("month").plot()
    save(folder / "ale_month.png")
    explainer.ale("temperature").plot(spread=True)
    save(folder / "ale_spread.png")
    explainer.interactions().plot(top=6)
    save(folder / "interactions.png")

    pair = ("temperature", "humidity")
    effect = explainer.ale(pair, bins=10)
    left, right = panels(2, 5.6, 4.4)
    effect.plot(left)
    effect.plot(right, view="std_error")
    save(folder / "ale_pair.png")
    left, right = panels(2, 5.6, 4.4)
    explainer.ale(pair, total=True).plot(left)
    explainer.pdp(pair, percentiles=(0, 1)).plot(right)
    save(folder / "ale_total.png")


if __name__ == "__main__":
    main(*arguments(__doc__, "day.csv"))
