"""What is grasped in episodes whose objects' sizes are not known yet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irl_nodes.demos.retiming import gripper_commands
from irl_sim.robot import Robot
from irl_sim.state import State

THINNEST, IN_HAND = 0.005, 0.06  # m


@dataclass(frozen=True)
class Grasp:
    moment: int
    width: float
    released: bool
    end: np.ndarray  # where the object is afterwards


def common_grasps(episodes: Sequence[State], robot: Robot) -> dict[int, dict[int, Grasp]]:
    """Of the objects that most episodes grasp, in the order that they do, and then by episode."""
    grasps: dict[int, dict[int, Grasp]] = {}
    for index, states in enumerate(episodes):
        for k, grasp in _grasps_in(states, robot).items():
            grasps.setdefault(k, {})[index] = grasp
    common = [k for k, some in grasps.items() if 2 * len(some) > len(episodes)]
    common.sort(key=lambda k: np.median([grasp.moment for grasp in grasps[k].values()]))
    return {k: grasps[k] for k in common}


def _grasps_in(states: State, robot: Robot) -> dict[int, Grasp]:
    """The last of each object. One whose pose stands still is taken to move with the tool."""
    is_open, moving = gripper_commands(states.opening, robot.gripper)
    edges = np.flatnonzero(np.diff(is_open, prepend=True, append=True)).reshape(-1, 2)
    grasps, places = {}, states.positions[0].copy()
    for first, last in edges:
        gaps = states.opening[first:last][~moving[first:last]]
        if not len(gaps) or np.median(gaps) < THINNEST:
            continue
        moment = first + int(np.argmax(~moving[first:last]))
        tracked = np.ptp(states.positions, axis=0).any(-1, keepdims=True)
        offsets = np.where(tracked, states.positions[moment], places) - states.tool[moment]
        k = int(np.linalg.norm(offsets, axis=-1).argmin())
        if np.linalg.norm(offsets[k]) < IN_HAND:
            places[k] = states.positions[-1, k] if tracked[k] else states.tool[last] + offsets[k]
            grasps[k] = Grasp(moment, np.median(gaps), last < len(is_open), places[k].copy())
    return grasps
