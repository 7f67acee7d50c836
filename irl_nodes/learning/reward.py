"""What the learners differ in."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from irl_nodes.episode import Episode


class RewardModel(Protocol):
    """The reward of a replay row is `signals(row) @ weights`, and spans about one unit."""

    weights: np.ndarray

    def signals(self, rows: np.ndarray) -> np.ndarray:
        """(len(rows), len(weights))."""

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        """Once an iteration: learn from rollouts of the current policy. Returns figures to log."""

    def follow(self) -> None:
        """Once a round: learn from what has been added to the replay."""
