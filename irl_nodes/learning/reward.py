"""What the learners differ in."""

from collections.abc import Sequence

import numpy as np

from irl_nodes.episode import Episode


class RewardModel:
    """The reward of a replay row is `signals(row) @ weights`, and spans about one unit."""

    weights: np.ndarray
    interval: np.ndarray | None = None  # (2, weights), 90% credible, where the method has one
    settled = True  # whether more trials are unlikely to change it much
    wants_samples = False  # whether `revise` needs actions drawn from the policy, not its likeliest

    def signals(self, rows: np.ndarray) -> np.ndarray:
        """(len(rows), len(weights))."""
        raise NotImplementedError

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        """Once an iteration: learn from rollouts of the current policy. Returns figures to log."""
        raise NotImplementedError

    def follow(self, steps: int) -> None:
        """Once a round: learn from the replay, to which `steps` have been added."""
