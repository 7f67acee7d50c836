"""What training leaves behind."""

from dataclasses import dataclass, field

import numpy as np

from irl_nodes.learning.hull import Mixture
from irl_nodes.learning.selection import Rating
from irl_nodes.policy import Policy


@dataclass(frozen=True)
class Checkpoint:
    """A policy and the reward that it was solved for. Iteration 0 has seen no reward."""

    iteration: int
    policy: Policy
    weights: np.ndarray
    interval: np.ndarray | None
    rating: Rating
    steps: int
    seconds: float
    figures: dict[str, float]


@dataclass
class Outcome:
    """For a linear reward, `points` holds each checkpoint's μ, and `mixture` is over those."""

    cloned: Policy | None
    gamma: float
    history: list[Checkpoint] = field(default_factory=list)
    converged: bool = False
    points: np.ndarray | None = None
    mixture: Mixture | None = None

    @property
    def best(self) -> Checkpoint:
        """Of equals, the latest."""
        return max(self.history, key=lambda c: (c.rating.safe, c.rating.rank, c.iteration))

    @property
    def stalled_for(self) -> int:
        """Iterations since the rank last rose. None count while nothing has succeeded at all."""
        ranks = [checkpoint.rating.rank for checkpoint in self.history]
        return len(ranks) - 1 - int(np.argmax(ranks)) if any(ranks) else 0
