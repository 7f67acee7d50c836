"""A finite MDP. Policies and occupancies are (S, A) arrays, and may have leading batch axes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

TOLERANCE = 1e-10


@dataclass(frozen=True)
class Mdp:
    transitions: np.ndarray  # (S, A, S)
    start: np.ndarray  # (S,)
    features: np.ndarray  # (S, A, k)
    gamma: float

    def occupancy(self, policy: np.ndarray) -> np.ndarray:
        """ρ(s, a) = Σₜ γᵗ P(sₜ = s, aₜ = a)."""
        return np.linalg.solve(self._flow(policy).T, self.start)[:, None] * policy

    def mu(self, policy: np.ndarray) -> np.ndarray:
        return np.einsum("sa,sak->k", self.occupancy(policy), self.features)

    def reward(self, weights: np.ndarray) -> np.ndarray:
        return np.einsum("sak,...k->...sa", self.features, weights)

    def optimal(self, reward: np.ndarray) -> np.ndarray:
        """By policy iteration. Of equally good actions, the lowest-numbered is taken."""
        actions = np.eye(reward.shape[-1])
        policy = actions[np.zeros(len(reward), int)]
        while True:
            q = self._q(reward, policy)
            best = q >= q.max(-1, keepdims=True) - TOLERANCE * np.abs(q).max()
            policy, before = actions[best.argmax(-1)], policy
            if best[before == 1].all():
                return policy

    def soft_optimal(self, reward: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log π and V of the policy that maximises reward plus causal entropy."""
        policy, values = np.full(reward.shape, 1 / reward.shape[-1]), np.inf
        while True:
            q = self._q(reward, policy, entr(policy).sum(-1))
            values, before = np.logaddexp.reduce(q, axis=-1), values
            log_policy = q - values[..., None]
            policy = np.exp(log_policy)
            if np.abs(values - before).max() <= TOLERANCE * (1 + np.abs(values).max()):
                return log_policy, values

    def _flow(self, policy: np.ndarray) -> np.ndarray:
        moves = np.einsum("...sa,sat->...st", policy, self.transitions)
        return np.eye(len(self.start)) - self.gamma * moves

    def _q(
        self, reward: np.ndarray, policy: np.ndarray, bonus: np.ndarray | float = 0.0
    ) -> np.ndarray:
        gains = (policy * reward).sum(-1) + bonus
        values = np.linalg.solve(self._flow(policy), gains[..., None])[..., 0]
        return reward + self.gamma * np.einsum("sat,...t->...sa", self.transitions, values)


def grid(rows: int, columns: int, features: np.ndarray, gamma: float) -> Mdp:
    """States are numbered row by row from the top left, where episodes start. `features` is (S, k).

    The actions are stay, down, right, up and left; walls do not move.
    """
    row, column = np.divmod(np.arange(rows * columns), columns)
    targets = [
        (row + down).clip(0, rows - 1) * columns + (column + right).clip(0, columns - 1)
        for down, right in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
    ]
    states = np.eye(rows * columns)
    return Mdp(states[np.transpose(targets)], states[0], np.repeat(features[:, None], 5, 1), gamma)
