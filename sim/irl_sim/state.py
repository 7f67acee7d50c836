"""What is known about the arm and the objects at one moment.

The simulator, bags and live topics all yield these. Everything is in SI units in the robot's base
frame. Leading axes (...) run over time, over simulators, or are absent.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

CONTROL_PERIOD = 0.05
TICKS_PER_STEP = 2
# A policy acts every other control tick: larger steps make an action's effect easier to learn.
STEP = CONTROL_PERIOD * TICKS_PER_STEP

# Added to a quaternion, it makes all zeros mean unturned, and is too small to change any other.
UNSET = np.array([0, 0, 0, 1e-30])

Self = TypeVar("Self", bound="Reading")


@dataclass(frozen=True)
class Reading:
    """What sensors give."""

    joints: np.ndarray  # (..., J), in the order of the robot profile
    opening: np.ndarray  # (...), the gap between the fingers
    positions: np.ndarray  # (..., K, 3), object centres in the order of the task
    rotations: np.ndarray  # (..., K, 3, 3)

    def __getitem__(self: Self, index: Any) -> Self:
        return type(self)(**{key: value[index] for key, value in vars(self).items()})

    def __len__(self) -> int:
        return len(self.joints)

    @classmethod
    def stack(cls: type[Self], items: Sequence["Reading"]) -> Self:
        """Join along a new first axis."""
        keys = cls.__dataclass_fields__
        return cls(**{key: np.array([getattr(item, key) for item in items]) for key in keys})


@dataclass(frozen=True)
class State(Reading):
    """A reading, and what follows from it and the one before."""

    tool: np.ndarray  # (..., 3)
    tool_rotation: np.ndarray  # (..., 3, 3)
    velocity: np.ndarray  # (..., 6), the tool's: linear, then angular
    opening_rate: np.ndarray  # (...)
    held: np.ndarray  # (..., K), whether the fingers have stopped on each object
    is_open: np.ndarray  # (...), what the fingers seem to have been told
    progress: np.ndarray  # (...), steps along the task's path, if it has one

    @classmethod
    def blank(cls, joints: int, objects: int) -> "State":
        """All zeros, to take shapes from."""
        zero, turns = np.zeros(()), np.zeros((objects, 3, 3))
        return cls(
            np.zeros(joints), zero, turns[..., 0], turns,
            np.zeros(3), np.eye(3), np.zeros(6), zero, np.zeros(objects, bool),
            zero.astype(bool), zero.astype(int),
        )  # fmt: skip
