"""Where policies are run: everything that the training loop asks of an environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.policy import Policy


@dataclass(frozen=True)
class Trial:
    """Rollouts without exploration, and how they are judged. Only `episodes` reach the learner.

    `successes` has one verdict for each episode; where there is no such test, `score` rates the
    policy as a whole.
    """

    episodes: list[Episode]
    successes: np.ndarray | None = None
    score: float | None = None
    safe: bool = True


class Arena(Protocol):
    """Results depend on the arguments alone, so that it does not matter which process is asked."""

    def practise(self, act: Callable[[np.ndarray], np.ndarray], seed: int) -> list[Episode]:
        """A few episodes to learn from."""

    def examine(self, policy: Policy, seed: int) -> Trial:
        """A few episodes from starts that are new for each seed."""
