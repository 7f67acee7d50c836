"""Apprenticeship learning (Abbeel and Ng, 2004)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, expectation
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.settings import Settings


def shortfall(target: np.ndarray, points: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """target − its projection on the convex hull of `points` (one a row).

    This is the max-margin direction w, and its length is the margin. Exceeding the target in one
    of the `merits` counts as meeting it, which is the same as requiring w ≥ 0 there.
    """
    gaps = np.hstack([(points - target).T, -np.eye(len(target))[:, merits]])
    is_point = np.arange(gaps.shape[1]) < len(points)
    # Minimising ‖Gx‖² + (Σλ − 1)² finds the nearest point up to scale, so dividing is exact.
    mix, _ = nnls(np.vstack([gaps, is_point]), np.append(np.zeros(len(target)), 1), maxiter=10_000)
    return -gaps @ mix / mix[is_point].sum()


class Apprenticeship:
    """Rewards w·φ, where w points from what the policies so far can mix to the demonstrator's μ."""

    def __init__(
        self,
        features: Features,
        demonstrations: Sequence[Episode],
        replay: Replay,
        gamma: float,
        settings: Settings,
    ) -> None:
        self._features, self._replay, self._gamma, self._settings = (
            features,
            replay,
            gamma,
            settings,
        )
        self.demonstrated = expectation(features, demonstrations, gamma)
        self._points: list[np.ndarray] = []
        self.weights = np.full(len(features.names), 1 / len(features.names))

    def signals(self, rows: np.ndarray) -> np.ndarray:
        return self._replay["features"][rows]

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        self._points.append(expectation(self._features, trial, self._gamma).mean)
        direction = shortfall(self.demonstrated.mean, np.array(self._points), self._features.merits)
        margin = float(np.linalg.norm(direction))
        # Within the sampling error of μ_E, the direction is noise.
        if (
            margin > np.linalg.norm(self.demonstrated.error) + 1e-9
            and self._settings.algo != "equal"
        ):
            step = 1 if len(self._points) == 1 else self._settings.smoothing
            self.weights = self.weights + step * (
                direction / np.abs(direction).sum() - self.weights
            )
        return {"margin": margin}

    def follow(self) -> None:
        """The reward stays fixed while a policy is solved for it."""
