"""Timing one job beside its peers, and checking that both computed the same thing."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paribus import Explainer


def explainer(model, X, y=None, **options):
    return Explainer(model, X, y, **{"n_jobs": 1, "progress": False, **options})


def timed(call, repeats=1, clock=time.process_time):
    """The median seconds of `call`, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = call()
        seconds.append(clock() - start)
    return statistics.median(seconds), result


@dataclass
class Peer:
    name: str
    run: Callable
    """Takes our result (for its grid) and does the peer's work. This is what is timed."""
    pair: Callable
    """Takes our result and the peer's, and gives the two arrays that must agree."""
    part: int = 1
    """The peer does one of this many equal parts of the job, and its time is scaled up."""
    tolerance: float = 1e-3
    """Of the values' range. XGBoost and woodelf work in single precision."""
    turns: int = 1


def _turns(ours, peer, result):
    """Our seconds and the peer's, by turn, and its result. A shared machine's speed drifts, so we
    run both before and after the peer.
    """
    around, theirs = [timed(ours, 3)[0]], []
    for _ in range(peer.turns):
        seconds, answer = timed(lambda: peer.run(result))
        theirs.append(seconds * peer.part)
        around.append(timed(ours, 3)[0])
    return np.add(around[:-1], around[1:]) / 2, np.array(theirs), answer


def race(job, ours, *peers, must=1):
    """Print a line per peer; say whether every ratio and every comparison held."""
    result = ours()  # also loads the compiled kernels
    held = True
    for peer in filter(None, peers):
        seconds, their_seconds, theirs = _turns(ours, peer, result)
        mine, other = (np.squeeze(np.asarray(side, float)) for side in peer.pair(result, theirs))
        difference = np.abs(mine - other).max() / np.ptp(other)
        ratio = np.median(their_seconds / seconds)
        faults = ["TOO SLOW"] * bool(ratio < must) + ["VALUES DIFFER"] * (
            not difference <= peer.tolerance
        )
        scaled = f" (ran 1/{peer.part}, scaled)" if peer.part > 1 else ""
        print(
            f"| {job} | {np.median(seconds):.3g} | {peer.name}{scaled} "
            f"| {np.median(their_seconds):.3g} | {ratio:,.1f}x | {must}x "
            f"| {difference:.0e} {' '.join(faults)}|",
            flush=True,
        )
        held &= not faults
    return held
