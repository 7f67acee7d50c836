"""A lab's own scene: its table's height, and poses that are typed in or touched with the tool.

A pose is the position and quaternion of the object's centre, in the base frame.
"""

import math
from collections.abc import Sequence

import numpy as np

from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.task import Task
from irl_sim.urdf import TIP

MOST_TILT = math.radians(20)
FARTHEST = 3.0  # m; more is centimetres or millimetres by mistake


def typed_pose(task: Task, name: str, words: Sequence[str]) -> list[float]:
    """From x and y, then optionally the underside's height above the table and a yaw in degrees."""
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if not (2 <= len(numbers) <= 4 and all(abs(n) < FARTHEST for n in numbers[:3])):
        raise IrlError(f"give {name} as X Y [HEIGHT [YAW]], in metres and degrees")
    x, y, height, yaw = [*numbers, 0.0, 0.0][:4]
    if not math.isfinite(yaw):
        raise IrlError(f"the yaw of {name} is not finite")
    return task.standing_at(name, x, y, height, yaw)


def touched_pose(task: Task, robot: Robot, name: str, joints: np.ndarray) -> list[float]:
    """Closed fingertips are on the middle of the object's top, or of a tray's floor. A point is
    where the tool is. If the task frees yaw, the hand is turned as for grasping what is loose."""
    body, (tool, rotation) = task.objects[name], robot.chain.pose(joints)
    top = fingertip_height(tool, rotation) if body.size else tool[2]
    height = top - body.surface - body.extent[2] / 2 - task.table_height
    x, y, _ = robot.gripper.across(rotation)
    yaw = math.degrees(math.atan2(y, x)) - 90 * (body.extent[1] <= body.extent[0])
    return task.standing_at(
        name, tool[0], tool[1], height, yaw * (task.tool.free[5] and body.movable)
    )


def fingertip_height(tool: np.ndarray, rotation: np.ndarray) -> float:
    if rotation[2, 2] > -math.cos(MOST_TILT):
        raise IrlError("touch with the tool pointing straight down")
    return float(tool[2] + TIP * rotation[2, 2])
