"""Where episodes begin."""

from dataclasses import replace
from enum import IntEnum
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.state import Reading, State
from irl_sim.task import Task

ATTEMPTS = 1000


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
            opening = 0.0 if task.tool.gripper == "closed" else robot.gripper.width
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


def under_way(task: Task, robot: Robot, start: Reading, random: np.random.Generator) -> Reading:
    """`start`, with the tool close to one of the objects and holding another, if one fits.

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
        joints = _upright_at(robot, tool)
        tool = robot.chain.pose(joints)[0]
        gaps = np.abs(tool - positions)[:, :2].T, (tool - positions)[:, 2]
        clear = (task.sizes / 2 + half_hand < np.vstack(gaps).T).any(-1)
        if clear[others & task.sizes.any(-1)].all():
            if load is not None:
                positions[load], rotations[load], opening = tool, np.eye(3), task.sizes[load, 1]
            return Reading(joints, np.array(opening), positions, rotations)
    return start


def _draw_joints(task: Task, robot: Robot, random: np.random.Generator) -> np.ndarray:
    """For a point of the tool's start region that this robot can reach."""
    region = task.in_base_frame(task.tool.start)
    for _ in range(ATTEMPTS // 10):
        tool = np.where(task.tool.free[:3], random.uniform(*region), region.mean(0))
        joints = _upright_at(robot, tool)
        position, rotation = robot.chain.pose(joints)
        home = robot.chain.pose(robot.per_joint("home"))[1]
        if np.allclose(position, tool, atol=1e-3) and np.allclose(rotation, home, atol=1e-3):
            return joints
    raise IrlError(f"{robot.name} cannot reach the region tool.start of {task.name}")


def _upright_at(robot: Robot, tool: np.ndarray) -> np.ndarray:
    home = robot.per_joint("home")
    limits = np.array([robot.per_joint("lower"), robot.per_joint("upper")])
    return robot.chain.solve(tool, robot.chain.pose(home)[1], home, limits)
