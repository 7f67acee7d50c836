"""What learners see of a demonstration or a rollout, and how a rollout is made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv


@dataclass(frozen=True)
class Episode:
    """T + 1 observations and the T actions between them.

    `terminated` means that nothing can follow the last observation, as when a pole has fallen.
    """

    observations: np.ndarray
    actions: np.ndarray
    terminated: bool = False

    def __post_init__(self) -> None:
        for name in ("observations", "actions"):
            values = np.asarray(getattr(self, name), np.float32)
            if not np.isfinite(values).all():
                raise ValueError(f"an episode's {name} must be finite")
            object.__setattr__(self, name, values)
        if not 1 <= len(self.actions) == len(self.observations) - 1:
            raise ValueError(
                "an episode needs at least one action and one more observation than actions, not "
                f"{len(self.observations)} observations and {len(self.actions)} actions"
            )

    def __len__(self) -> int:
        return len(self.actions)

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
    seen, done = np.stack(observations, 1), np.stack(actions, 1)
    return [
        Episode(seen[index, : length + 1], done[index, :length], bool(terminal[index]))
        for index, length in enumerate(lengths)
    ]
