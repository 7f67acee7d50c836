"""The regions of a task file, from where things were in demonstrations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irl_sim.kinematics import turn_between
from irl_sim.state import State
from irl_sim.task import Tool

SPARE, SAME = 0.02, 0.005  # m
TURNED = 0.35  # rad


def region_of(places: np.ndarray, spare: float = SPARE) -> dict[str, Any]:
    """A few episodes miss the edges of a region, so a side that varies gets some to `spare`."""
    region: dict[str, Any] = {}
    for axis, low, high in zip("xyz", places.min(0).tolist(), places.max(0).tolist(), strict=True):
        if high - low < SAME:
            region[axis] = round((low + high) / 2, 3) + 0.0
        else:
            least = max(low - spare, min(low, 0)) if axis == "z" else low - spare
            region[axis] = [round(least, 3), round(high + spare, 3)]
    return region


def tool_section(
    episodes: Sequence[State], table: float, grasping: bool, guessed: bool
) -> dict[str, Any]:
    """The usual workspace, widened to wherever the tool went.

    Over a table whose height is only `guessed`, it goes no lower than the tool has been.
    """
    turns = [turn_between(one.tool_rotation[0], one.tool_rotation)[:, 2] for one in episodes]
    turning = np.quantile([np.abs(turn).max() for turn in turns], 0.75) > TURNED
    mostly_open = np.mean([states.is_open.mean() for states in episodes]) > 0.5
    paths = [states.tool - [0, 0, table] for states in episodes]
    reached, (low, high) = np.vstack(paths), Tool().workspace.bounds
    if guessed:
        low[2] = max(low[2], reached[:, 2].min() - SAME)
    low[:2], high = (
        np.minimum(low, reached.min(0) - SPARE)[:2],
        np.maximum(high, reached.max(0) + SPARE),
    )
    starts = np.array([path[0] for path in paths])
    return {
        "axes": ["x", "y", "z", *["yaw"] * bool(turning)],
        "gripper": "free" if grasping else "open" if mostly_open else "closed",
        "start": region_of(np.vstack([starts - SPARE, starts + SPARE]).clip(low, high), spare=0),
        "workspace": region_of(np.array([low, high]), spare=0),
    }
