"""A recording's separate, uneven series as states at the control rate."""

import numpy as np
from scipy.spatial.transform import Rotation

from irl_nodes.demos.reader import Recording, Series, UnusableBag
from irl_nodes.demos.writer import pose_topic
from irl_sim.files import built_in
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, Reading, State
from irl_sim.task import Task

LONGEST_EPISODE = 3600.0  # s
# How far (m) something may get during a silence before its way there counts as unknown.
LONGEST_BLIND_MOVE, SILENCE = 0.05, 1.0


def interpolate(times: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for values of any shape over the first axis."""
    columns = [np.interp(times, known, column) for column in values.reshape(len(known), -1).T]
    return np.stack(columns, -1).reshape(len(times), *values.shape[1:])


def first_reading(recording: Recording, task: Task, robot: Robot) -> Reading:
    return _sample(recording, task, robot, _span(recording, robot)[:1])[0]


def resample(recording: Recording, task: Task, robot: Robot) -> State:
    """States one control period apart. An object whose pose never changes counts as untracked."""
    start, end = _span(recording, robot)
    if end - start > LONGEST_EPISODE:
        raise UnusableBag(f"it lasts more than the limit of {LONGEST_EPISODE / 60:.0f} minutes")
    _require_no_blind_move(recording, task, robot)
    times = start + np.arange(round((end - start) / CONTROL_PERIOD) + 1) * CONTROL_PERIOD
    readings = _sample(recording, task, robot, times)
    still = {
        name for name, pose in recording.poses.items() if not np.ptp(pose.values, axis=0).any()
    }
    return Perception(task, robot, task.untracked | still).episode(readings, CONTROL_PERIOD)


def _span(recording: Recording, robot: Robot) -> np.ndarray:
    missing = [name for name in robot.state_names if name not in recording.joints]
    if missing:
        raise UnusableBag(
            f"it lacks the joints {', '.join(missing)} of the robot {robot.name}, and has "
            f"{', '.join(recording.joints)}; if it is another robot's, give that one's profile "
            f"with --robot (built in: {', '.join(built_in('robot'))})"
        )
    return recording.joints[robot.state_names[0]].times[[0, -1]]


def _joints_at(times: np.ndarray, recording: Recording, names: list[str]) -> np.ndarray:
    series = [recording.joints[name] for name in names]
    return np.stack([np.interp(times, one.times, one.values) for one in series], -1)


def _require_no_blind_move(recording: Recording, task: Task, robot: Robot) -> None:
    times = recording.joints[robot.state_names[0]].times
    tool = robot.chain.pose(_joints_at(times, recording, list(robot.joints)))[0]
    paths = {("its joint states stop", "the tool"): Series(times, tool)}
    for name in task.objects:
        paths[f"the pose of {name} stops", "it"] = _pose(recording, name, robot)
    for (what, who), path in paths.items():
        gaps, moves = (
            np.diff(path.times),
            np.linalg.norm(np.diff(path.values[:, :3], axis=0), axis=1),
        )
        for gap in np.flatnonzero((gaps > SILENCE) & (moves > LONGEST_BLIND_MOVE)):
            raise UnusableBag(
                f"{what} for {gaps[gap]:.1f} s at {path.times[gap] - times[0]:.1f} s, "
                f"while {who} moves {moves[gap] * 100:.0f} cm"
            )


def _sample(recording: Recording, task: Task, robot: Robot, times: np.ndarray) -> Reading:
    joints = _joints_at(times, recording, robot.state_names)
    positions, rotations = [], []
    for name in task.objects:
        pose = _pose(recording, name, robot)
        positions.append(interpolate(times, pose.times, pose.values[:, :3]))
        nearest = np.interp(times, pose.times, np.arange(len(pose.times))).round().astype(int)
        rotations.append(rotation_matrices(pose.values[nearest, 3:]))
    opening = robot.gripper.opening(joints[:, -1])
    return Reading(joints[:, :-1], opening, np.stack(positions, 1), np.stack(rotations, 1))


def rotation_matrices(quaternions: np.ndarray) -> np.ndarray:
    """Quaternions x, y, z, w as matrices. All zeros, as in a typed-in pose, means unturned."""
    unset = ~quaternions.any(-1, keepdims=True)
    return Rotation.from_quat(np.where(unset, [0.0, 0.0, 0.0, 1.0], quaternions)).as_matrix()


def _pose(recording: Recording, name: str, robot: Robot) -> Series:
    if name not in recording.poses:
        raise UnusableBag(
            f"it has no pose on {pose_topic(name)}; it has poses for: "
            f"{', '.join(recording.poses) or 'nothing'}. Is the task the right one?"
        )
    if foreign := recording.frames[name] - {"", robot.base_frame}:
        raise UnusableBag(
            f"the pose of {name} is in the frame {foreign.pop()}, not in {robot.base_frame}"
        )
    return recording.poses[name]
