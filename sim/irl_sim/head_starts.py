"""Starts in the middle of a task, so that practice meets its late stages early."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.path import LEVER
from irl_sim.postures import postures
from irl_sim.robot import Robot
from irl_sim.starts import upright_at
from irl_sim.state import Reading
from irl_sim.task import Task

ROAMING = np.array([0.05, 0.22, 0.06])  # m
MOST_PUSH = 0.05  # m along each axis, and as much in turning


def with_places_of(task: Task, start: Reading, other: Reading) -> Reading:
    """`start`, with the points (such as goals) where they are in `other`."""
    is_point = ~task.sizes.any(-1, keepdims=True)
    return replace(start, positions=np.where(is_point, other.positions, start.positions))


def after_moves(task: Task, start: Reading, count: int) -> Reading:
    """`start`, with the task's first `count` moves made."""
    positions = start.positions.copy()
    for move in task.moves[:count]:
        load, base = task.names.index(move.load), task.names.index(move.base)
        positions[load] = positions[base] + [0, 0, task.rise(move.load, move.base)]
    return replace(start, positions=positions)


def under_way(
    task: Task, robot: Robot, start: Reading, random: np.random.Generator, roaming: bool
) -> Reading:
    """`start`, with the tool close to one of the objects and holding another, if one fits.

    A `roaming` tool is anywhere beside the way there instead, so that detours are met too.
    Where that would put the hand into something, `start` itself.
    """
    positions, rotations, opening = start.positions.copy(), start.rotations.copy(), start.opening
    fits = task.movable & (task.sizes[:, 1] < 0.9 * robot.gripper.width)
    load = (
        random.choice(np.flatnonzero(fits)) if fits.any() and task.tool.gripper == "free" else None
    )
    others = np.arange(len(positions)) != load
    half_hand = np.append(robot.gripper.footprint, 0.05) / 2
    low, high = task.in_base_frame(task.tool.workspace)
    for _ in range(10):
        place = random.choice(positions[others] if others.any() else positions)
        tool = (place + random.normal(0, random.uniform(0, 0.2), 3)).clip(low + 0.02, high)
        if roaming:
            between = place + random.random() * (robot.chain.pose(start.joints)[0] - place)
            tool = (between + random.uniform(-ROAMING, ROAMING)).clip(low + 0.02, high)
        joints = upright_at(robot, tool)
        tool = robot.chain.pose(joints)[0]
        gaps = np.abs(tool - positions)[:, :2].T, (tool - positions)[:, 2]
        clear = (task.sizes / 2 + half_hand < np.vstack(gaps).T).any(-1)
        if clear[others & task.sizes.any(-1)].all():
            if load is not None:
                positions[load], rotations[load], opening = tool, np.eye(3), task.sizes[load, 1]
            return Reading(joints, np.array(opening), positions, rotations)
    return start


def off_path(task: Task, robot: Robot, start: Reading, random: np.random.Generator) -> Reading:
    """`start`, with the tool anywhere along a motion's path, and pushed away from it."""
    assert task.path
    path, step = task.path, random.integers(len(task.path))
    push = random.normal(0, random.uniform(0, MOST_PUSH), 6) * task.tool.free
    tool = (path.positions[step] + push[:3]).clip(*task.in_base_frame(task.tool.workspace))
    rotation = Rotation.from_rotvec(push[3:] / LEVER).as_matrix() @ path.rotations[step]
    joints = robot.chain.solve(tool, rotation, postures(task, robot)[step], robot.joint_limits)
    return replace(start, joints=joints, opening=np.array(path.is_open[step] * robot.gripper.width))
