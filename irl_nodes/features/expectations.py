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

    def along(self, episode: Episode) -> np.ndarray:
        """φ at each of an episode's observations."""
        return self(episode.observations, episode.padded_actions)

    def normalised(self, episodes: Sequence[Episode]) -> "Features":
        """Scaled so that every feature covers at most [0, 1] in `episodes`."""
        values = np.concatenate([self.compute(e.observations, e.padded_actions) for e in episodes])
        low, span = values.min(0), np.ptp(values, axis=0)
        span = np.where(self.merits | (span < 1e-6), 1.0, span)
        return replace(self, low=np.where(self.merits, 0.0, low), span=span)


@dataclass(frozen=True)
class Expectation:
    """Σₜ γᵗ φ for each episode, (episodes, features)."""

    sums: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """μ."""
        return self.sums.mean(0)

    @property
    def error(self) -> np.ndarray:
        """The standard error of each component of μ; zero from a single episode."""
        return self.sums.std(0, ddof=min(1, len(self.sums) - 1)) / np.sqrt(len(self.sums))


def discount_for(demonstrations: Sequence[Episode]) -> float:
    """The γ at which the end of a typical demonstration still weighs e⁻² of its start."""
    return float(np.exp(-2 / np.median([len(episode) for episode in demonstrations])))


def horizon_of(gamma: float) -> int:
    """The length of episode that `discount_for` would give this γ."""
    return max(1, round(-2 / np.log(gamma)))


def expectation(features: FeatureMap, episodes: Sequence[Episode], gamma: float) -> Expectation:
    """Each episode is taken to stay in its last state for ever, so length alone earns nothing."""
    sums = []
    for episode in episodes:
        weights = gamma ** np.arange(len(episode) + 1.0)
        weights[-1] /= 1 - gamma
        sums.append(weights @ features(episode.observations, episode.padded_actions))
    return Expectation(np.array(sums))
