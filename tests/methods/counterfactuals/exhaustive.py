"""The nearest option of one or two changes to a row of an XGBoost classifier, by trying all."""

from itertools import combinations

import numpy as np
import pandas as pd


def values_beside_thresholds(model, X, decimals):
    """By feature: its levels, or the numbers that X could hold on both sides of each split."""
    splits = model.get_booster().trees_to_dataframe()
    values = {}
    for name in X:
        if X[name].dtype == "category":
            values[name] = np.arange(len(X[name].cat.categories))
            continue
        places = 0 if X[name].dtype.kind == "i" else decimals
        cuts = splits["Split"][splits["Feature"] == name].to_numpy(float)
        near = np.unique((cuts[:, None] + np.array([-1, 0, 1]) / 10**places).round(places))
        near = np.r_[X[name].min(), near, X[name].max()]
        values[name] = near[(near >= X[name].min()) & (near <= X[name].max())]
    return values


def nearest_distance(model, X, values, position, limit=np.inf):
    """Infinite if nothing up to `limit` flips the decision."""
    is_level = (X.dtypes == "category").to_numpy()
    numbers = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column)
    row, spans = numbers.to_numpy(float)[position], (numbers.max() - numbers.min()).to_numpy()
    changes = []
    for j, own in enumerate(values.values()):
        own = own[own != row[j]]
        costs = (
            np.ones(len(own)) if is_level[j] or np.isnan(row[j]) else abs(own - row[j]) / spans[j]
        )
        changes.append((j, np.r_[row[j], own], np.r_[0, costs]))
    rows, distances = [row[None]], [[0]]
    for (i, first, first_costs), (j, second, second_costs) in combinations(changes, 2):
        costs = first_costs[:, None] + second_costs
        a, b = np.nonzero(costs <= limit)
        rows.append(np.tile(row, (len(a), 1)))
        rows[-1][:, i], rows[-1][:, j] = first[a], second[b]
        distances.append(costs[a, b])
    table = pd.DataFrame(np.concatenate(rows), columns=X.columns)
    for name in X.columns[is_level]:
        table[name] = pd.Categorical.from_codes(table[name].astype(int), dtype=X[name].dtype)
    decisions = model.predict(table)
    return np.concatenate(distances)[decisions != decisions[0]].min(initial=np.inf)
