"""What learners see of a demonstration or a rollout, and how a rollout is made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv


@dataclass(frozen=True)
class Episode:
    """T + 1 observations and the T actions between them.

    They are arrays or lists of what the environment gives and takes; dictionary observations may
    also be one dictionary of arrays. `terminated` means that nothing can follow the last
    observation, as when a pole has fallen.
    """

    observations: Any
    actions: Any
    terminated: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.observations, Mapping):
            rows = zip(*self.observations.values(), strict=True)
            listed = [dict(zip(self.observations, row, strict=True)) for row in rows]
            object.__setattr__(self, "observations", listed)
        if not 1 <= len(self.actions) == len(self.observations) - 1:
            raise ValueError(
                "an episode needs at least one action and one more observation than actions, not "
                f"{len(self.observations)} observations and {len(self.actions)} actions"
            )

    def __len__(self) -> int:
        return len(self.actions)

    def first(self, steps: int) -> "Episode":
        if steps >= len(self):
            return self
        return Episode(self.observations[: steps + 1], self.actions[:steps])

    @property
    def padded_actions(self) -> np.ndarray:
        """One action for each observation: the last is repeated."""
        return np.concatenate([self.actions, self.actions[-1:]])


def roll_out(
    envs: "VectorEnv", act: Callable[[np.ndarray], np.ndarray], **reset: Any
) -> list[Episode]:
    """One episode in each environment. Their rewards and `info` are never read."""
    observations, actions = [envs.reset(**reset)[0]], []
    lengths = np.zeros(len(observations[0]), int)
    terminal = np.zeros(len(lengths), bool)
    while not lengths.all():
        actions.append(act(observations[-1]))
        observation, _, terminated, truncated, _ = envs.step(actions[-1])
        observations.append(observation)
        ending = (terminated | truncated) & (lengths == 0)
        lengths[ending], terminal[ending] = len(actions), terminated[ending]
    seen, done = (np.stack(rows, 1, dtype=np.float32) for rows in (observations, actions))
    return [
        Episode(seen[index, : length + 1], done[index, :length], bool(terminal[index]))
        for index, length in enumerate(lengths)
    ]
