"""From episodes of a motion to the path in their midst."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from irl_nodes.demos.alignment import average, pairing, warped_distance
from irl_nodes.demos.motion_task import with_path
from irl_nodes.demos.retiming import Pace, retime, seconds_at_limit
from irl_nodes.demos.series import interpolate
from irl_sim.path import ToolPath, pose_points
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, STEP, Reading, State
from irl_sim.task import Task

# A motion keeps the pace at which it was shown. Only standing still is cut, and what is too fast.
PACE = Pace(slowest=0.05, fastest=0.8, most_speed_up=1.0)
# A wait has a purpose if this share of the episodes make it within this much (m) of path.
QUORUM, SAME_PLACE = 0.7, 0.04
# An episode strays if it is this many times as far from the rest as is usual, and this far (m).
STRAY_FACTOR, STRAY_DISTANCE = 3.0, 0.04
USUAL_FOR_TWO = 0.05  # m, as two episodes cannot say what is usual
SMOOTHING = 1.0  # steps
LIMIT_MARGIN = 0.04  # rad


@dataclass(frozen=True)
class Paced:
    """An episode with no standing still. `waits` holds the seconds that were cut at each step."""

    readings: Reading
    points: np.ndarray
    is_open: np.ndarray
    waits: np.ndarray


def paced(states: State, task: Task, robot: Robot) -> Paced:
    retimed = retime(states, task, robot, PACE)
    readings, waits = retimed.readings, np.zeros(len(retimed.readings))
    for first, last in retimed.standstills:
        begin, end = np.searchsorted(retimed.places, [first, last])
        waits[(begin + end) // 2] += (last - first) * CONTROL_PERIOD - (end - begin) * STEP
    points = pose_points(*robot.chain.pose(readings.joints))
    return Paced(readings, points, np.append(retimed.is_open, retimed.is_open[-1]), waits)


def strays(recorded: Mapping[Path, State], task: Task, robot: Robot) -> dict[Path, str]:
    """The episodes that go another way than the most typical one, or stop short."""
    episodes = [paced(states, task, robot) for states in recorded.values()]
    paths = [episode.points[:: 1 + len(episode.points) // 100] for episode in episodes]

    def apart(model: int) -> np.ndarray:
        """Each episode's distance on the way, and at the end, where turning counts half."""
        ends = np.array([one.points[-1] - episodes[model].points[-1] for one in episodes])
        at_end = np.linalg.norm(ends * np.repeat([1, 0.5], [3, 9]), axis=1)
        return np.array([[warped_distance(paths[model], path) for path in paths], at_end])

    distances = min(
        map(apart, range(0, len(paths), 1 + len(paths) // 8)), key=lambda d: np.median(d.sum(0))
    )
    changes = np.array([np.count_nonzero(np.diff(episode.is_open)) for episode in episodes])
    bags, reasons = list(recorded), {}
    for row, how in zip(distances, ("goes another way", "ends elsewhere"), strict=True):
        usual = np.sort(row)[len(row) // 2] if len(row) > 2 else USUAL_FOR_TWO
        for k in np.flatnonzero(row > max(STRAY_FACTOR * usual, STRAY_DISTANCE)):
            reasons[bags[k]] = (
                f"it {how}: {row[k] * 100:.0f} cm from the most typical episode, where "
                f"{usual * 100:.0f} cm is usual"
            )
    common = np.bincount(changes[[bag not in reasons for bag in bags]]).argmax()
    for k in np.flatnonzero(changes != common):
        reasons.setdefault(bags[k], f"it works the gripper {changes[k]} time(s), and most {common}")
    return reasons


def fit_motion(
    recorded: Sequence[State], task: Task, robot: Robot
) -> tuple[Task, list[tuple[Reading, np.ndarray]]]:
    """The task with its path, and each episode at that path's pace, with "open" for each step."""
    episodes = [paced(states, task, robot) for states in recorded]
    reference = average([episode.points for episode in episodes])
    pairings = [pairing(reference, episode.points) for episode in episodes]
    # For each episode, where it is (in its own steps) at each point of the reference.
    places = np.array([weights @ np.arange(weights.shape[1]) for weights in pairings])
    places = _smoothed(places.T, 2 * SMOOTHING).T
    points = _smoothed(reference, SMOOTHING)

    durations = np.diff(places).mean(0) * STEP
    needed = seconds_at_limit(points[:, :3], _rotations(points), task, robot)
    durations = np.maximum(durations, needed / PACE.fastest)
    knots = np.arange(len(points)).repeat(2)
    stays = np.column_stack([_shared_waits(points, episodes, places), np.append(durations, 0)])
    clock = np.append(0, np.cumsum(stays.ravel()[:-1] + 1e-9))
    steps = np.interp(np.arange(np.ceil(clock[-1] / STEP) + 1) * STEP, clock, knots)

    shown = []
    for episode, own in zip(episodes, interpolate(steps, knots[::2], places.T).T, strict=True):
        nearest = own.round().astype(int)
        readings = episode.readings[nearest]
        joints = interpolate(own, np.arange(len(episode.points)), episode.readings.joints)
        readings = Reading(joints, readings.opening, readings.positions, readings.rotations)
        shown.append((readings, episode.is_open[nearest]))
    points = interpolate(steps, knots[::2], points)
    joints = np.median([readings.joints for readings, _ in shown], 0)
    # The controller stalls at a joint's limit, so a path that was guided along one gives way a bit.
    limits = robot.joint_limits + np.array([[LIMIT_MARGIN], [-LIMIT_MARGIN]])
    joints = robot.chain.solve(points[:, :3], _rotations(points), joints, limits)
    cramped = (joints[:, None] == limits).any((1, 2))
    points[cramped] = pose_points(*robot.chain.pose(joints))[cramped]
    path = ToolPath(
        points[:, :3],
        _rotations(points),
        np.mean([is_open for _, is_open in shown], 0) > 0.5,
        dict(zip(robot.joints, joints.T, strict=True)),
    )
    fitted = with_path(task, robot, path, [readings for readings, _ in shown])
    return fitted, [(readings, is_open[:-1]) for readings, is_open in shown]


def _shared_waits(points: np.ndarray, episodes: Sequence[Paced], places: np.ndarray) -> np.ndarray:
    """Seconds to stay at each point: where most episodes wait, other than at the two ends."""
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=-1).cumsum())
    waits = np.zeros(places.shape)
    for row, episode, own in zip(waits, episodes, places, strict=True):
        for step in np.flatnonzero(episode.waits > 0):
            row[np.abs(own - step).argmin()] += episode.waits[step]
    waits[:, np.minimum(travelled, travelled[-1] - travelled) < SAME_PLACE / 2] = 0
    close = np.abs(travelled[:, None] - travelled) < SAME_PLACE
    shared = np.zeros(len(points))
    while True:
        around = waits @ close
        typical = np.median(around, 0) * ((around > 0).mean(0) >= QUORUM)
        if not typical.any():
            return shared
        cluster = close[typical.argmax()]
        middle = np.average(np.flatnonzero(cluster), weights=waits[:, cluster].sum(0))
        shared[round(middle)] += typical.max()
        waits[:, cluster] = 0


def _smoothed(values: np.ndarray, steps: float) -> np.ndarray:
    """Mirrored through each end, which therefore stays where it is."""
    reach = min(round(4 * steps), len(values) - 1)
    padded = np.pad(values, [(reach, reach), (0, 0)], "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, steps, axis=0, radius=reach)[reach:-reach]


def _rotations(points: np.ndarray) -> np.ndarray:
    """The rotations nearest to averaged ones."""
    left, _, right = np.linalg.svd(points[:, 3:].reshape(-1, 3, 3))
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    return left @ right
