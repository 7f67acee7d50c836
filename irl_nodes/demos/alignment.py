"""Dynamic time warping between paths, each an array of points (T, d)."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

AVERAGING_ROUNDS = 4


def align(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices into a and b that pair them in order, at the least sum of distances."""
    costs = cdist(a, b)
    total = np.full((len(a) + 1, len(b) + 1), np.inf)
    total[0, 0] = 0
    for row, cost in enumerate(costs):
        # A run of steps along a row is a difference of running sums, so a row takes one pass.
        running = np.cumsum(cost)
        entering = np.minimum(total[row, 1:], total[row, :-1]) + cost
        total[row + 1, 1:] = running + np.minimum.accumulate(entering - running)
    pairs, (i, j) = [], costs.shape
    while i:
        pairs.append((i - 1, j - 1))
        i, j = min((i - 1, j - 1), (i - 1, j), (i, j - 1), key=total.__getitem__)
    first, second = np.array(pairs[::-1]).T
    return first, second


def warped_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The mean distance between paired points."""
    first, second = align(a, b)
    return float(np.linalg.norm(a[first] - b[second], axis=-1).mean())


def pairing(reference: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Weights (len(reference), len(points)) that average each reference point's partners."""
    weights = np.zeros((len(reference), len(points)))
    weights[align(reference, points)] = 1
    # The ends are the ends, however long the lingering near them.
    weights[0, 1:] = weights[-1, :-1] = 0
    return weights / weights.sum(1, keepdims=True)


def average(paths: Sequence[np.ndarray]) -> np.ndarray:
    """The path in their midst (Petitjean et al., 2011), at the pace of one of median length."""
    reference = sorted(paths, key=len)[len(paths) // 2]
    for _ in range(AVERAGING_ROUNDS):
        reference = np.mean([pairing(reference, points) @ points for points in paths], 0)
    return reference
