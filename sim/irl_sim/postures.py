"""How the arm's spare joints are to stand."""

from functools import lru_cache

import numpy as np

from irl_sim.errors import IrlError
from irl_sim.kinematics import Chain
from irl_sim.path import KEEPING_UP, ToolPath, pose_points
from irl_sim.robot import Robot
from irl_sim.task import Task


def postures(task: Task, robot: Robot) -> np.ndarray:
    """How the arm is to stand, (N, J): at home, or at each step of a motion's path."""
    path, home = task.path, robot.per_joint("home")
    if not path:
        return home[None]
    if list(path.joints) == list(robot.joints):
        return np.column_stack(list(path.joints.values()))
    return _postures_of_another(
        path, robot.chain, tuple(home), tuple(map(tuple, robot.joint_limits))
    )


@lru_cache(1)
def _postures_of_another(
    path: ToolPath, chain: Chain, home: tuple[float, ...], limits: tuple[tuple[float, ...], ...]
) -> np.ndarray:
    """Each is solved from the one before, so that they join up."""
    solved = [chain.solve(path.positions[0], path.rotations[0], np.array(home), np.array(limits))]
    for position, rotation in zip(path.positions, path.rotations, strict=True):
        solved.append(chain.solve(position, rotation, solved[-1], np.array(limits)))
    reached = pose_points(*chain.pose(np.array(solved[1:])))
    if np.linalg.norm(reached - path.points, axis=-1).max() > KEEPING_UP / 2:
        raise IrlError("this robot cannot reach all of the motion's path")
    return np.array(solved[1:])
