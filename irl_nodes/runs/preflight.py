"""Whether a run's policy may be started on this robot, in this scene. A refusal names the cause."""

import numpy as np

from irl_nodes.runs.folder import Run
from irl_sim.errors import IrlError
from irl_sim.path import pose_points
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import State
from irl_sim.task import Task

SAME_ARM, SAME_GRIPPER = 0.01, 0.01  # m
# How far (m) things may be from where training had them.
NEAR_REGION, NEAR_HEIGHT, NEAR_WORKSPACE, NEAR_PATH = 0.05, 0.02, 0.02, 0.12


def tool_mismatch(a: Robot, b: Robot) -> float:
    """How far apart (m) two arms put the tool for the same joints, with turning counted too."""
    if len(a.joints) != len(b.joints):
        return np.inf
    joints = a.per_joint("home") + np.random.default_rng(0).uniform(-1, 1, (16, len(a.joints)))
    here, there = (pose_points(*robot.chain.pose(joints)) for robot in (a, b))
    return float(np.linalg.norm(here - there, axis=-1).max())


def require_same_scene(trained: Task, task: Task) -> None:
    """Another task file may give the objects' topics and frames, the table and the workspace."""
    for what, get in {
        "objects, or their order,": lambda one: one.names,
        "objects' sizes": lambda one: one.sizes.tolist(),
        "loose objects": lambda one: one.movable.tolist(),
        "moves": lambda one: one.moves,
        "free axes": lambda one: one.tool.free.tolist(),
        "uses of the gripper": lambda one: one.tool.gripper,
    }.items():
        if get(task) != get(trained):
            raise IrlError(f"the {what} of {task.name} differ from the run's")


def require_fit(run: Run, task: Task, robot: Robot, real: bool) -> None:
    """In simulation any arm may try a policy. A real one must be like that of its training."""
    cause = None
    if tool_mismatch(run.robot, robot) > SAME_ARM:
        cause = "its joints put the tool elsewhere"
    elif task.needs_fingers and abs(run.robot.gripper.width - robot.gripper.width) > SAME_GRIPPER:
        cause = "its gripper has another width"
    if cause and real:
        raise IrlError(
            f"the run was trained for {run.robot.name} and does not fit {robot.name}: {cause}; "
            "train again with this --robot, or move the reward with --reward-from"
        )


def require_familiar(trained: Task, state: State, table: float) -> None:
    """`table` is the height of the table now. What is held or stacked may be anywhere."""
    lift = np.array([0, 0, table])
    if trained.path:
        gaps = np.linalg.norm(
            trained.path.points - pose_points(state.tool, state.tool_rotation), axis=-1
        )
        if gaps.min() > NEAR_PATH:
            raise IrlError("the tool is far from the motion's path; first call policy/home")
        if state.progress >= trained.path.arrival > 0:
            raise IrlError("the tool is at the end of the motion; first call policy/home")
    if (
        outside := _outside(state.tool - lift, trained.tool.workspace.bounds)
    ).max() > NEAR_WORKSPACE:
        raise IrlError(
            f"the tool is {outside.max() * 100:.0f} cm outside the workspace; call policy/home"
        )
    undersides = state.positions - lift - trained.sizes * [0, 0, 0.5]
    for k, (name, body) in enumerate(trained.objects.items()):
        rises = np.outer([trained.rise(name, other) for other in trained.objects], [0, 0, 1])
        below = np.abs(state.positions[k] - state.positions - rises)
        below[k] = np.inf
        stacked = (
            body.movable
            and (below < trained.sizes * [0.5, 0.5, 0] + [0, 0, NEAR_HEIGHT]).all(-1).any()
        )
        outside = _outside(undersides[k], body.start.bounds)
        excess = outside / [NEAR_REGION, NEAR_REGION, NEAR_HEIGHT if body.size else NEAR_REGION]
        if excess.max() > 1 and not (state.held[k] or stacked):
            axis = int(excess.argmax())
            low, high = body.start.bounds[:, axis]
            raise IrlError(
                f"the scene is unlike those of training: {name} is at {'xyz'[axis]} = "
                f"{undersides[k, axis]:.2f} m, and started between {low:g} and {high:g} there"
                + " (heights are of its underside, above the table)"
                * (axis == 2)
            )


def require_known_load(task: Task, robot: Robot, state: State) -> None:
    """The policy would open the fingers to fetch what it takes to be elsewhere."""
    gripping = Perception(task, robot).gripping(state.opening, state.opening_rate)
    if task.needs_fingers and gripping.any() and not state.held.any():
        raise IrlError(
            f"the fingers stand {state.opening * 100:.1f} cm apart, as if they held something, but "
            "no object is known to be there; empty and open them, or give the object's pose"
        )


def _outside(point: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.abs(point - point.clip(*bounds))
