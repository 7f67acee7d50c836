"""What training leaves behind."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from irl_nodes.learning.hull import Mixture
from irl_nodes.learning.selection import Rating
from irl_nodes.learning.settings import Settings
from irl_nodes.policy import Policy

POLISHING, LEARNING, SLOW_RUN = 3, 9, 20  # iterations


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

    _clone: Callable[[], Policy | None] = field(repr=False, compare=False)
    history: list[Checkpoint] = field(default_factory=list)
    converged: bool = False
    points: np.ndarray | None = None
    mixture: Mixture | None = None

    @cached_property
    def cloned(self) -> Policy | None:
        """The baseline. A run from scratch has no use for it, so it is fitted when asked for."""
        return self._clone()

    @property
    def best(self) -> Checkpoint:
        """Of equals, the latest."""
        return max(self.history, key=lambda c: (c.rating.safe, c.rating.rank, c.iteration))

    @property
    def seconds_per_iteration(self) -> float:
        recent = self.history[-4:]
        return (
            (recent[-1].seconds - recent[0].seconds) / (len(recent) - 1)
            if recent[1:]
            else recent[0].seconds
        )

    def iterations_left(self, settings: Settings) -> float:
        """A guess from how runs usually go: long while it fails, a few more once it succeeds."""
        done = self.history[-1].iteration
        usual = (POLISHING + LEARNING * (1 - self.best.rating.score)) * (1 + done / SLOW_RUN)
        most = min(settings.max_iterations - done, settings.patience - self.stalled_for)
        return 0 if self.converged else min(usual, most)

    @property
    def stalled_for(self) -> int:
        """Iterations since the rank last rose. None count while nothing has succeeded at all."""
        ranks = [checkpoint.rating.rank for checkpoint in self.history]
        return len(ranks) - 1 - int(np.argmax(ranks)) if any(ranks) else 0
