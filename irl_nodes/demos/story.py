"""Whether a recording shows the task being done, and if not, what went wrong."""

import numpy as np

from irl_nodes.demos.reader import UnusableBag
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, State
from irl_sim.success import checks
from irl_sim.task import Task

# People are less exact than a policy must be, and so are typed-in poses.
SLACK = 2.0
LEAST_MOTION = 0.01  # m
SHORTEST_GRASP = 0.5  # s


def require_motion(states: State) -> None:
    if np.ptp(states.tool, axis=0).max() < LEAST_MOTION:
        raise UnusableBag("the arm never moves")


def require_task_done(states: State, task: Task, robot: Robot) -> None:
    failed = [line for line, holds in checks(task, states, SLACK).items() if not holds]
    if failed:
        cause = _stray_grasp(states, task, robot)
        raise UnusableBag(f"{cause}it ends without {' and '.join(failed)}")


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
