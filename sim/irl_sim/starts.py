"""Where episodes begin."""

from dataclasses import replace
from enum import IntEnum
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.errors import IrlError
from irl_sim.path import LEVER
from irl_sim.postures import postures
from irl_sim.robot import Robot
from irl_sim.state import Reading, State
from irl_sim.task import Task

ATTEMPTS = 1000
START_TURN = np.radians(4)  # about each axis: the spread of a motion's starts
ROAMING = np.array([0.05, 0.22, 0.06])  # m
MOST_PUSH = 0.05  # m along each axis, and as much in turning


class Purpose(IntEnum):
    """Each has a stream of starts of its own, so evaluation never meets one that training used."""

    PRACTICE = 1
    SELECTION = 2
    EVALUATION = 3
    LIVE = 4


def seeded_starts(
    task: Task, robot: Robot, purpose: Purpose, seed: int, count: int
) -> list[Reading]:
    """The first `count` starts of a stream."""
    random = np.random.default_rng([purpose, seed])
    return [draw_start(task, robot, random) for _ in range(count)]


def draw_start(task: Task, robot: Robot, random: np.random.Generator) -> Reading:
    """The tool and the objects anywhere in their start regions, no two solids overlapping."""
    joints = _draw_joints(task, robot, random)
    opening = 0.0 if task.tool.gripper == "closed" else robot.gripper.width
    if not task.objects:
        opening *= task.path.is_open[0] if task.path else 1
        return Reading(joints, np.array(opening), np.empty((0, 3)), np.empty((0, 3, 3)))
    bodies = task.objects.values()
    regions = np.stack([task.in_base_frame(body.start) for body in bodies], axis=1)
    yaws = random.uniform(*np.radians([body.start.yaw for body in bodies]).T)
    rotations = Rotation.from_rotvec(np.outer(yaws, [0, 0, 1])).as_matrix()
    halves = (np.abs(rotations) @ task.sizes[..., None])[..., 0] / 2
    # A fixed mesh may be hollow, such as a tray with something in it.
    solids = [k for k, body in enumerate(bodies) if body.size and not (body.fixed and body.mesh)]
    for _ in range(ATTEMPTS):
        positions = random.uniform(*regions) + halves * [0, 0, 1]
        if all(
            (np.abs(positions[a] - positions[b]) > halves[a] + halves[b] - 1e-9).any()
            for a, b in combinations(solids, 2)
        ):
            return Reading(joints, np.array(opening), positions, rotations)
    raise IrlError(f"the objects of {task.name} always overlap; move their start regions apart")


def as_starts(task: Task, robot: Robot, states: State) -> Reading:
    """Demonstrated states, (T, ...), with the tool and its load in the locked orientation."""
    if task.tool.free[3:].any():
        return Reading(states.joints, states.opening, states.positions, states.rotations)
    joints = _upright_at(robot, states.tool)
    turn = (robot.chain.pose(joints)[1] @ states.tool_rotation.swapaxes(-1, -2))[:, None]
    tool, held = states.tool[:, None], states.held[..., None]
    carried = tool + (turn @ (states.positions - tool)[..., None])[..., 0]
    positions = np.where(held, carried, states.positions)
    rotations = np.where(held[..., None], turn @ states.rotations, states.rotations)
    return Reading(joints, states.opening, positions, rotations)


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
        joints = _upright_at(robot, tool)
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


def home_pose(task: Task, robot: Robot) -> np.ndarray:
    """Joints for an episode's start: the profile's home if the task may start there."""
    home, region = postures(task, robot)[0], task.in_base_frame(task.tool.start)
    tool = robot.chain.pose(home)[0]
    inside = np.where(task.tool.free[:3], tool.clip(*region), region.mean(0))
    if task.path or np.allclose(tool, inside):
        return home
    return _upright_at(robot, region.mean(0))


def _draw_joints(task: Task, robot: Robot, random: np.random.Generator) -> np.ndarray:
    """For a point of the tool's start region that this robot can reach."""
    region = task.in_base_frame(task.tool.start)
    guess = postures(task, robot)[0]
    for _ in range(ATTEMPTS // 10):
        tool = np.where(task.tool.free[:3], random.uniform(*region), region.mean(0))
        wanted = robot.chain.pose(guess)[1]
        if task.path:
            turn = random.normal(0, START_TURN, 3) * task.tool.free[3:]
            wanted = Rotation.from_rotvec(turn).as_matrix() @ task.path.rotations[0]
        joints = robot.chain.solve(tool, wanted, guess, robot.joint_limits)
        position, rotation = robot.chain.pose(joints)
        if np.allclose(position, tool, atol=1e-3) and np.allclose(rotation, wanted, atol=1e-3):
            return joints
    raise IrlError(f"{robot.name} cannot reach the region tool.start of {task.name}")


def _upright_at(robot: Robot, tool: np.ndarray) -> np.ndarray:
    home = robot.per_joint("home")
    return robot.chain.solve(tool, robot.chain.pose(home)[1], home, robot.joint_limits)
