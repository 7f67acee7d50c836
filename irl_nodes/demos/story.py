"""Whether a recording shows the task being done, and if not, what went wrong."""

from collections.abc import Sequence

import numpy as np

from irl_nodes.demos.storage import UnusableBag
from irl_sim.path import pose_points
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, State
from irl_sim.success import checks
from irl_sim.task import Task

# People are less exact than a policy must be, and so are typed-in poses.
SLACK = 2.0
LEAST_MOTION = 0.01  # m
SHORTEST_GRASP = 0.5  # s
BEYOND_LIMIT = 0.5  # rad; related arms differ by less
COMMON_OFFSET = 0.01  # m


def require_motion(states: State) -> None:
    if np.ptp(pose_points(states.tool, states.tool_rotation), axis=0).max() < LEAST_MOTION:
        raise UnusableBag("the arm never moves")


def require_limits(joints: np.ndarray, robot: Robot) -> None:
    beyond = robot.beyond_limits(joints).max(0)
    if beyond.max() > BEYOND_LIMIT:
        raise UnusableBag(
            f"{list(robot.joints)[beyond.argmax()]} goes {beyond.max():.1f} rad beyond its limit; "
            f"are the positions in radians, and is {robot.name} the right robot?"
        )


def failed_tests(states: State, task: Task) -> list[str]:
    return [line for line, holds in checks(task, states, SLACK).items() if not holds]


def require_task_done(states: State, task: Task, robot: Robot) -> None:
    if task.is_motion:  # which is whatever its episodes show
        return
    if failed := failed_tests(states, task):
        cause = _stray_grasp(states, task, robot)
        raise UnusableBag(f"{cause}it ends without {' and '.join(failed)}")


def common_offsets(episodes: Sequence[State], task: Task, robot: Robot) -> list[str]:
    """What is off alike in all episodes, and so is more likely the setup than the person."""
    grasps, heights = [], []
    for states in episodes if task.movable.any() else ():
        underside = states.positions[0, :, 2] - task.sizes[:, 2] / 2
        heights.append(underside[task.movable].min() - task.table_height)
        gripping = Perception(task, robot).gripping(states.opening, states.opening_rate)
        if gripping.any():
            moment = int(gripping.any(-1).argmax())
            offsets = (states.tool[moment] - states.positions[max(moment - 1, 0)])[gripping[moment]]
            grasps.append(offsets[np.linalg.norm(offsets, axis=-1).argmin()])
    notes = []
    if len(grasps) >= 3:
        low, middle, high = np.quantile(grasps, [0.25, 0.5, 0.75], axis=0)
        common = (np.abs(middle) > COMMON_OFFSET) & (np.abs(middle) > high - low)
        if parts := [f"{middle[k] * 100:+.1f} cm along {'xyz'[k]}" for k in np.flatnonzero(common)]:
            notes.append(
                f"The episodes share a grasp offset: the tool is {' and '.join(parts)} from the "
                "object's centre. Unless you grasp there on purpose, check the table's height, "
                "the frame of the poses and the robot's tool frame (tool_link, tool_length)."
            )
    lowest = min((body.start.z[0] for body in task.objects.values() if body.movable), default=0)
    if heights and not lowest and abs(height := np.median(heights)) > COMMON_OFFSET:
        notes.append(
            f"Objects start {height * 100:+.1f} cm from the table's top. Check table.position, "
            "their size, and that a pose is that of an object's centre."
        )
    return notes


def _stray_grasp(states: State, task: Task, robot: Robot) -> str:
    """Describe fingers that stop on something where the bag has no object."""
    gripping = Perception(task, robot).gripping(states.opening, states.opening_rate).any(-1)
    stray = np.flatnonzero(gripping & ~states.held.any(-1))
    if len(stray) * CONTROL_PERIOD < SHORTEST_GRASP:
        return ""
    state = states[stray[0]]
    distances = np.where(
        task.movable, np.linalg.norm(state.positions - state.tool, axis=-1), np.inf
    )
    return (
        f"at {stray[0] * CONTROL_PERIOD:.1f} s the fingers close on something, but the nearest "
        f"object, {task.names[distances.argmin()]}, is recorded "
        f"{distances.min() * 100:.0f} cm away; "
    )
