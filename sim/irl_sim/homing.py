"""The way home. It leads over the loose objects, as nobody may know where they now are."""

import numpy as np

from irl_sim.robot import Robot
from irl_sim.starts import home_pose
from irl_sim.task import Task

HEADROOM = 0.08  # m, for what the hand may hold and for the sag of a line through joint space
THERE = 0.01  # m


def stops_on_the_way_home(task: Task, robot: Robot, joints: np.ndarray) -> list[np.ndarray]:
    """From `joints` to home, both included: up, across and down, where either end is low."""
    ends = np.array([joints, home_pose(task, robot)])
    tools, rotations = robot.chain.pose(ends)
    if not task.movable.any() or np.linalg.norm(tools[0] - tools[1]) < THERE:
        return list(ends)
    # They may have been stacked, from the highest place where one starts.
    base = max(body.start.z[1] for body in task.objects.values() if body.movable)
    top = task.table_height + base + task.sizes[task.movable, 2].sum()
    height = min(top + HEADROOM, task.in_base_frame(task.tool.workspace)[1, 2])
    low = tools[:, 2] < height - THERE
    tools[:, 2] = height
    raised = robot.chain.solve(tools, rotations, ends, robot.joint_limits)
    return [ends[0], *raised[low], ends[1]]
