"""Where episodes begin."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import combinations, islice, product

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.errors import IrlError
from irl_sim.postures import postures
from irl_sim.robot import Robot
from irl_sim.state import Reading, State
from irl_sim.task import TRAY_WALL, Task

ATTEMPTS = 1000
START_TURN = np.radians(4)  # about each axis: the spread of a motion's starts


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
    return list(islice(stream_of_starts(task, robot, purpose, seed), count))


def stream_of_starts(task: Task, robot: Robot, purpose: Purpose, seed: int) -> Iterator[Reading]:
    random = np.random.default_rng([purpose, seed])
    while True:
        yield draw_start(task, robot, random)


def draw_start(task: Task, robot: Robot, random: np.random.Generator) -> Reading:
    """The tool and the objects anywhere in their start regions, no two solids overlapping."""
    joints = _draw_joints(task, robot, random)
    opening = 0.0 if task.tool.gripper == "closed" else robot.gripper.width
    opening *= task.path.is_open[0] if task.path else 1
    if not task.objects:
        return Reading(joints, np.array(opening), np.empty((0, 3)), np.empty((0, 3, 3)))
    bodies = task.objects.values()
    regions = np.stack([task.in_base_frame(body.start) for body in bodies], axis=1)
    yaws = random.uniform(*np.radians([body.start.yaw for body in bodies]).T)
    rotations = Rotation.from_rotvec(np.outer(yaws, [0, 0, 1])).as_matrix()
    halves = (np.abs(rotations) @ task.sizes[..., None])[..., 0] / 2
    # A fixed mesh may be hollow, such as a tray with something in it.
    solids = [k for k, body in enumerate(bodies) if body.size and not (body.fixed and body.mesh)]
    # What starts at the height of a tray's floor is meant to be in it.
    trays = [k for k, body in enumerate(bodies) if body.shape == "tray"]
    raised = [k for k, body in enumerate(bodies) if body.start.z[0] > TRAY_WALL / 2]
    nested = [{a, b} for a, b in product(trays, raised)]
    apart = [pair for pair in combinations(solids, 2) if set(pair) not in nested]
    for _ in range(ATTEMPTS):
        positions = random.uniform(*regions) + halves * [0, 0, 1]
        if all(
            (np.abs(positions[a] - positions[b]) > halves[a] + halves[b] - 1e-9).any()
            for a, b in apart
        ):
            return Reading(joints, np.array(opening), positions, rotations)
    raise IrlError(f"the objects of {task.name} always overlap; move their start regions apart")


def as_starts(task: Task, robot: Robot, states: State) -> Reading:
    """Demonstrated states, (T, ...), with the tool and its load in the locked orientation."""
    if task.tool.free[3:].any():
        return Reading(states.joints, states.opening, states.positions, states.rotations)
    joints = upright_at(robot, states.tool)
    turn = (robot.chain.pose(joints)[1] @ states.tool_rotation.swapaxes(-1, -2))[:, None]
    tool, held = states.tool[:, None], states.held[..., None]
    carried = tool + (turn @ (states.positions - tool)[..., None])[..., 0]
    positions = np.where(held, carried, states.positions)
    rotations = np.where(held[..., None], turn @ states.rotations, states.rotations)
    return Reading(joints, states.opening, positions, rotations)


def home_pose(task: Task, robot: Robot) -> np.ndarray:
    """Joints for an episode's start: the profile's home if the task may start there."""
    home, region = postures(task, robot)[0], task.in_base_frame(task.tool.start)
    tool = robot.chain.pose(home)[0]
    inside = np.where(task.tool.free[:3], tool.clip(*region), region.mean(0))
    if task.path or np.allclose(tool, inside):
        return home
    return upright_at(robot, region.mean(0))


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


def upright_at(robot: Robot, tool: np.ndarray) -> np.ndarray:
    home = robot.per_joint("home")
    return robot.chain.solve(tool, robot.chain.pose(home)[1], home, robot.joint_limits)
