"""The way home. It leads over the loose objects, as nobody may know where they now are."""

import numpy as np

from irl_sim.robot import Robot
from irl_sim.safety import Unsafe
from irl_sim.starts import home_pose
from irl_sim.task import Task

HEADROOM = 0.08  # m, for what the hand may hold and for the sag of a line through joint space
THERE = 0.01  # m


def stops_on_the_way_home(task: Task, robot: Robot, joints: np.ndarray) -> list[np.ndarray]:
    """From `joints` to home, both included: up, across and down, where either end is low."""
    ends = np.array([joints, home_pose(task, robot)])
    tools = robot.chain.pose(ends)[0]
    if not task.movable.any() or np.linalg.norm(tools[0] - tools[1]) < THERE:
        return list(ends)
    # They may have been stacked, from the highest place where one starts.
    base = max(body.start.z[1] for body in task.objects.values() if body.movable)
    top = task.table_height + base + task.sizes[task.movable, 2].sum()
    height = min(top + HEADROOM, task.in_base_frame(task.tool.workspace)[1, 2])
    low = tools[:, 2] < height - THERE
    return [ends[0], *(_lifted(robot, end, height) for end in ends[low]), ends[1]]


def _lifted(robot: Robot, joints: np.ndarray, height: float) -> np.ndarray:
    """Straight up, or a little towards the base where the arm is too short for that."""
    tool, rotation = robot.chain.pose(joints)
    for share in (1.0, 0.96, 0.92, 0.88):
        above = np.append(share * tool[:2], height)
        raised = robot.chain.solve(above, rotation, joints, robot.joint_limits)
        if np.linalg.norm(robot.chain.pose(raised)[0] - above) < THERE:
            return raised
    raise Unsafe("the tool cannot be lifted over the objects from here; first bring it nearer")
