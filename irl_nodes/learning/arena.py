"""Where policies are run: everything that the training loop asks of an environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.policy import Policy


@dataclass(frozen=True)
class Trial:
    """Rollouts of a policy, and how it is judged. Only `episodes` reach the learner."""

    episodes: list[Episode]
    score: float
    is_success_rate: bool = False
    safe: bool = True


class Arena(Protocol):
    """Results depend on the arguments alone, so that it does not matter which process is asked."""

    def practise(self, act: Callable[[np.ndarray], np.ndarray], seed: int) -> list[Episode]:
        """A few episodes to learn from."""

    def examine(self, policy: Policy, seed: int) -> Trial:
        """A few episodes from starts that are new for each seed."""
