"""Keep a rising load from clipping an object that no camera tracks."""

import numpy as np

from irl_sim.state import State
from irl_sim.task import Task

CLEARANCE = 0.015  # m, beside the object and above it
BRAKING = 0.04  # m


class LiftFirst:
    """A policy cuts corners, as it has learned to make up for a knock. It cannot for an unseen one.

    Only a rising load is held back, so that it can still be put down on or beside the object.
    """

    def __init__(self, task: Task) -> None:
        self._sizes = task.sizes
        self._unseen = task.movable & np.isin(task.names, list(task.untracked))

    def __call__(self, state: State, twist: np.ndarray) -> float:
        """The share of its level speed that the tool may keep."""
        if not (twist[2] > 0 and self._unseen.any() and state.held.any()):
            return 1.0
        load = state.held.argmax()
        offsets = state.positions - state.positions[load]
        boxes = np.einsum("kij,kj->ki", np.abs(state.rotations), self._sizes)
        gaps = np.abs(offsets) - (boxes + boxes[load]) / 2
        beside = gaps[:, :2].max(-1)
        ahead = offsets[:, :2] @ twist[:2] > 0
        in_the_way = self._unseen & ahead & (beside > -CLEARANCE) & (gaps[:, 2] < CLEARANCE)
        return float(np.clip((beside[in_the_way].min(initial=np.inf) - CLEARANCE) / BRAKING, 0, 1))
