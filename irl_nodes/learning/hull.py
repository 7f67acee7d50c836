"""The mixture of policies that comes closest to the demonstrator."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls


@dataclass(frozen=True)
class Mixture:
    """Pick policy i with probability `shares[i]` at the start of an episode, and keep to it.

    `gap` is μ_E − μ_mix. For any reward with ‖w‖₂ ≤ 1, the value lost is at most `margin`.
    """

    shares: np.ndarray
    gap: np.ndarray

    @property
    def margin(self) -> float:
        return float(np.linalg.norm(self.gap))


def project(target: np.ndarray, points: np.ndarray, merits: np.ndarray | None = None) -> Mixture:
    """Project `target` on the convex hull of `points` (one a row). The gap is the max-margin w.

    Exceeding the target in one of the `merits` counts as meeting it, which is the same as
    requiring w ≥ 0 there. Of equal points, the earliest is used.
    """
    slack = np.empty((len(target), 0)) if merits is None else -np.eye(len(target))[:, merits]
    gaps = np.hstack([(points - target).T, slack])
    is_point = np.arange(gaps.shape[1]) < len(points)
    # Minimising ‖Gx‖² + (Σλ − 1)² finds the nearest point up to scale, so dividing is exact.
    mix, _ = nnls(np.vstack([gaps, is_point]), np.append(np.zeros(len(target)), 1), maxiter=10_000)
    mix /= mix[is_point].sum()
    return Mixture(mix[is_point], -gaps @ mix)
