"""Normalised features φ, and their discounted expectations μ = E[Σₜ γᵗ φ(sₜ, aₜ)]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from irl_nodes.episode import Episode

FeatureMap = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Features:
    """φ = (compute(observations, actions) − low) / span, of shape (N, len(names)).

    `merits` marks the features known to lie in [0, 1] and to be never worse for being larger.
    They need no scaling, and their weights are kept from turning negative.
    """

    compute: FeatureMap
    names: list[str]
    merits: np.ndarray
    low: np.ndarray | float = 0.0
    span: np.ndarray | float = 1.0

    def __call__(self, observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        values = np.asarray(self.compute(observations, actions))
        return ((values - self.low) / self.span).astype(np.float32)

    def normalised(self, episodes: Sequence[Episode]) -> "Features":
        """Scaled so that every feature covers at most [0, 1] in `episodes`."""
        values = np.concatenate([self.compute(e.observations, e.padded_actions) for e in episodes])
        low, span = values.min(0), np.ptp(values, axis=0)
        span = np.where(self.merits | (span < 1e-6), 1.0, span)
        return replace(self, low=np.where(self.merits, 0.0, low), span=span)


@dataclass(frozen=True)
class Expectation:
    """μ, and the standard error of each component (zero from a single episode)."""

    mean: np.ndarray
    error: np.ndarray


def discount_for(demonstrations: Sequence[Episode]) -> float:
    """The γ at which the end of a typical demonstration still weighs e⁻² of its start."""
    return float(np.exp(-2 / np.median([len(episode) for episode in demonstrations])))


def expectation(features: FeatureMap, episodes: Sequence[Episode], gamma: float) -> Expectation:
    """Each episode is taken to stay in its last state for ever, so length alone earns nothing."""
    sums = []
    for episode in episodes:
        weights = gamma ** np.arange(len(episode) + 1.0)
        weights[-1] /= 1 - gamma
        sums.append(weights @ features(episode.observations, episode.padded_actions))
    spread = np.std(sums, axis=0, ddof=min(1, len(sums) - 1))
    return Expectation(np.mean(sums, axis=0), spread / np.sqrt(len(sums)))
