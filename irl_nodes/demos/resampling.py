"""A recording's separate, uneven series as states at the control rate."""

from collections.abc import Iterable

import numpy as np

from irl_nodes.demos.frames import rotations
from irl_nodes.demos.reader import Recording
from irl_nodes.demos.series import Series
from irl_nodes.demos.storage import UnusableBag
from irl_nodes.demos.story import require_limits
from irl_sim.files import built_in
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, Reading, State
from irl_sim.task import Task

LONGEST_EPISODE = 3600.0  # s
# How far (m, rad) something may get during a silence before its way there counts as unknown.
LONGEST_BLIND_MOVE, LONGEST_BLIND_TURN, SILENCE = 0.05, 0.1, 1.0
SPARSE = 0.4  # s between a gripper's messages, if it speaks only of changes
STILL = 1e-6  # m
NO_CLOCK = "it has no usable clock: neither its header stamps nor its arrival times advance"


def first_reading(recording: Recording, task: Task, robot: Robot) -> Reading:
    return _sample(recording, task, robot, _span(recording, task, robot)[:1])[0]


def resample(recording: Recording, task: Task, robot: Robot) -> State:
    """States one control period apart. An object whose pose never changes counts as untracked."""
    if not recording.clock:
        raise UnusableBag(NO_CLOCK)
    start, end = _span(recording, task, robot)
    if end - start > LONGEST_EPISODE:
        raise UnusableBag(f"it lasts more than the limit of {LONGEST_EPISODE / 60:.0f} minutes")
    _require_no_blind_move(recording, task, robot)
    times = start + np.arange(round((end - start) / CONTROL_PERIOD) + 1) * CONTROL_PERIOD
    readings = _sample(recording, task, robot, times)
    require_limits(readings.joints, robot)
    still = {n for n in task.objects if np.ptp(_pose(recording, n).values, axis=0).max() < STILL}
    return Perception(task, robot, task.untracked | still).episode(readings, CONTROL_PERIOD)


def _span(recording: Recording, task: Task, robot: Robot) -> np.ndarray:
    needed = robot.state_names if task.needs_fingers else robot.joints
    missing = [name for name in needed if name not in recording.joints]
    if missing:
        raise UnusableBag(
            f"it lacks the joints {', '.join(missing)} of the robot {robot.name}, and has "
            f"{', '.join(recording.joints)}; if it is another robot's, give that one's profile "
            f"with --robot (built in: {', '.join(built_in('robot'))})"
        )
    return recording.joints[robot.state_names[0]].times[[0, -1]]


def joints_at(times: np.ndarray, recording: Recording, names: list[str]) -> np.ndarray:
    return np.stack([recording.joints[name].at(times) for name in names], -1)


def blind_move(recording: Recording, names: Iterable[str]) -> str | None:
    """Describe a silence of one of these joints, during which it moved or may have."""
    start, end = recording.times[[0, -1]]
    for name in names:
        joint = recording.joints[name]
        if joint.times[0] > start + SILENCE or joint.times[-1] < end - SILENCE:
            first, last = joint.times[[0, -1]] - start
            return f"{name} is known only from {first:.1f} s to {last:.1f} s"
        if silence := _silence(joint.times - start, joint.values[:, None], LONGEST_BLIND_TURN):
            return f"its joint states stop {silence[0]}, while {name} moves {silence[1]:.1f} rad"
    return None


def _require_no_blind_move(recording: Recording, task: Task, robot: Robot) -> None:
    if reason := blind_move(recording, robot.joints):
        raise UnusableBag(reason)
    for name in task.objects:
        pose = _pose(recording, name)
        if silence := _silence(
            pose.times - recording.times[0], pose.values[:, :3], LONGEST_BLIND_MOVE
        ):
            raise UnusableBag(
                f"the pose of {name} stops {silence[0]}, while it moves {silence[1] * 100:.0f} cm"
            )


def _silence(times: np.ndarray, values: np.ndarray, most: float) -> tuple[str, float] | None:
    gaps, moves = np.diff(times), np.linalg.norm(np.diff(values, axis=0), axis=1)
    for gap in np.flatnonzero((gaps > SILENCE) & (moves > most)):
        return f"for {gaps[gap]:.1f} s at {times[gap]:.1f} s", moves[gap]
    return None


def _sample(recording: Recording, task: Task, robot: Robot, times: np.ndarray) -> Reading:
    positions = np.empty((len(times), len(task.objects), 3))
    turns = np.empty((*positions.shape, 3))
    for index, name in enumerate(task.objects):
        pose = _pose(recording, name)
        positions[:, index] = pose.at(times)[:, :3]
        turns[:, index] = rotations(pose.nearest(times)[:, 3:]).as_matrix()
    if fingers := recording.joints.get(robot.gripper.joint):
        opening = robot.gripper.opening(fingers.held(SPARSE).at(times))
    else:
        opening = np.full(len(times), robot.gripper.width * task.assumed_opening)
    return Reading(joints_at(times, recording, list(robot.joints)), opening, positions, turns)


def _pose(recording: Recording, name: str) -> Series:
    if isinstance(pose := recording.poses[name], str):
        raise UnusableBag(pose)
    return pose
