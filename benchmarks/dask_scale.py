"""Dask at scale: Parquet files larger than the workers' memory, and time against rows.

python -m benchmarks.dask_scale [--rows 5000000 10000000 20000000]
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.ensemble import HistGradientBoostingRegressor

from paribus import Explainer

FEATURES = [f"x{j}" for j in range(20)]
FILE_ROWS = 250_000
MEMORY_LIMIT = "1.5GB"
# Dask's default hands every freed array back to the system; docs/dask.md advises against it.
KEEP_FREED_MEMORY = {"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}
METHODS = ("pdp", "ale", "importance", "shap")


def make_part(seed: int, n_rows: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, len(FEATURES)))
    y = (
        X[:, 0] * X[:, 1]
        + np.sin(X) @ np.linspace(1, 0, len(FEATURES))
        + random.normal(size=n_rows)
    )
    return pd.DataFrame(X, columns=FEATURES).assign(y=y)


def write_files(folder: Path, n_rows: int) -> list[Path]:
    paths = [folder / f"part-{number}.parquet" for number in range(-(-n_rows // FILE_ROWS))]
    for seed, path in enumerate(paths):
        make_part(seed, FILE_ROWS).to_parquet(path, use_dictionary=False)
    return paths


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(model: object, paths: list[Path], methods: Sequence[str]) -> dict[str, float]:
    """Seconds by step. The first method also pays for the sketches and the row keys."""
    frame, start = dd.read_parquet(paths), time.perf_counter()
    explainer = Explainer(model, frame[FEATURES], frame["y"], engine="tree", progress=False)
    times = {"bind": time.perf_counter() - start}
    with tempfile.TemporaryDirectory() as out:
        work = {name: getattr(explainer, name) for name in methods}
        if "shap" in work:
            work["shap"] = lambda: explainer.shap(method="exact").to_parquet(out)
        return times | {name: seconds(call) for name, call in work.items()}


def peak_gigabytes() -> float:
    """The most memory that this process has ever held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main(arguments: Sequence[str] = ()) -> pd.DataFrame:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000, 10_000_000, 20_000_000])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args(arguments)

    training = make_part(2**31, 50_000)
    model = HistGradientBoostingRegressor(max_iter=50, max_depth=4, early_stopping=False)
    model.fit(training[FEATURES], training["y"])
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    local["scheduler_kwargs"] = {
        "dashboard_address": "127.0.0.1:0"
    }  # its health page: any free port
    with (
        dask.config.set(KEEP_FREED_MEMORY),
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=options.workers, memory_limit=MEMORY_LIMIT, **local) as cluster,
        Client(cluster) as client,
    ):
        paths, workers = write_files(Path(folder), max(options.rows)), set(client.nthreads())
        measure(model, paths[: options.workers], options.methods)  # loads the kernels
        records = {}
        for n_rows in sorted(options.rows):
            some = paths[: -(-n_rows // FILE_ROWS)]
            times = measure(model, some, options.methods)
            total, rows = sum(times.values()), len(some) * FILE_ROWS
            peak = max(client.run(peak_gigabytes).values())
            records[rows] = times | {
                "total": total,
                "µs/row": 1e6 * total / rows,
                "worker GB": peak,
            }
        lost = len(workers - set(client.nthreads()))

    results = pd.DataFrame.from_dict(records, orient="index").rename_axis("rows")
    print(f"Seconds on {options.workers} workers of one thread and {MEMORY_LIMIT} each;")
    print(f"{len(FEATURES)} features from Parquet; 50 trees of depth 4. Workers lost: {lost}.")
    print(results.round(2).to_string())
    return results


if __name__ == "__main__":
    main(sys.argv[1:])
