"""Hourly bike rentals and gradient boosting: partial dependence, and the rows behind it.

Data: hour.csv of Bike Sharing, UCI Machine Learning Repository, doi:10.24432/C5W894, CC BY 4.0.
Fanaee-T, H. and Gama, J. (2013). Event labeling combining ensemble detectors and background
knowledge. Progress in Artificial Intelligence. doi:10.1007/s13748-013-0040-3
"""

import pandas as pd
from figures import arguments, panels, save
from sklearn.ensemble import HistGradientBoostingRegressor

from paribus import Explainer


def read(path):
    """The table in its real units: degrees Celsius, percent and labels."""
    raw = pd.read_csv(path)
    labelled = pd.Categorical.from_codes
    X = pd.DataFrame(
        {
            "season": labelled(raw.season - 1, ["winter", "spring", "summer", "autumn"]),
            "year": 2011 + raw.yr,
            "hour": raw.hr,
            "weekday": labelled(raw.weekday, ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]),
            "working day": labelled(raw.workingday, ["no", "yes"]),
            "weather": labelled(raw.weathersit - 1, ["clear", "misty", "rain", "storm"]),
            "temperature": 47 * raw.temp - 8,
            "humidity": 100 * raw.hum,
            "wind speed": 67 * raw.windspeed,
        }
    )
    return X, raw.cnt.rename("rentals")


def main(data, folder):
    X, y = read(data)
    model = HistGradientBoostingRegressor(loss="poisson", random_state=0).fit(X, y)
    explainer = Explainer(model, X, y)

    first, second, third = panels(3, 4.4, 3.6)
    explainer.pdp("hour", by="working day").plot(first)
    explainer.pdp(["temperature", "weather"]).plot([second, third])
    save(folder / "pdp_hourly.png")

    left, right = panels(2)
    explainer.ice("temperature", rows=1000).plot(left)
    explainer.ice("temperature", rows=1000, centered=True).plot(right)
    save(folder / "ice.png")

    explainer.pdp(("temperature", "humidity"), grid=20).plot()
    save(folder / "pdp_pair.png")


if __name__ == "__main__":
    main(*arguments(__doc__, "hour.csv"))
