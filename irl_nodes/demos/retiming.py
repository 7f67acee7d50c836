"""Give a demonstration a pace that the arm can follow and a learner can use. The path stays."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from irl_nodes.demos.series import interpolate
from irl_sim.kinematics import turn_between
from irl_sim.path import pose_points
from irl_sim.robot import Gripper, Robot
from irl_sim.state import CONTROL_PERIOD, STEP, Reading, State
from irl_sim.task import Task

SMOOTHING = 0.05  # s
# The tool stands still if it stays within a box of this diagonal (m) for 0.8 s.
STAND_SIZE, STAND_SAMPLES = 0.005, round(0.8 / CONTROL_PERIOD)
# The fingers count as moving once they have gone this share of their width; less is noise or slip.
GRIPPER_TRAVEL, GRIPPER_NOISE = 0.08, 0.01
GRIPPER_SETTLING = 0.15  # s that the arm waits after the fingers stop


@dataclass(frozen=True)
class Pace:
    """Shares of the speed limit. A slow episode is sped up until it cruises at `fastest`, and a
    fast one is slowed wherever it exceeds that. Nothing stays under `slowest`, so idling vanishes.
    """

    slowest: float = 0.2
    fastest: float = 0.9
    most_speed_up: float = 4.0
    final_rest: float = 0.5  # s, which shows what to do when the task is done


BRISK, UNFINISHED = Pace(), Pace(final_rest=0.0)


@dataclass(frozen=True)
class Retimed:
    readings: Reading  # one `STEP` apart
    is_open: np.ndarray  # for each step between them
    places: np.ndarray  # where each reading lies among the recorded states
    standstills: list[tuple[int, int]]  # among those too


def gripper_commands(opening: np.ndarray, gripper: Gripper) -> tuple[np.ndarray, np.ndarray]:
    """For each interval between samples: whether "open" was commanded, and whether fingers moved.

    Fingers that stop on an object are still commanded to close.
    """
    travel = (opening - opening[0]) / gripper.width
    first = travel[np.abs(travel) > GRIPPER_TRAVEL][:1]
    # Until their first move, the fingers were told the opposite, however wide they stood.
    is_open = np.full(len(opening), first[0] < 0 if len(first) else gripper.is_open(opening[0]))
    moving = np.zeros(len(opening), bool)
    extreme, rested, advanced = opening[0], 0, 0
    for index, gap in enumerate(opening):
        progress = (gap - extreme) * (1 if is_open[index] else -1) / gripper.width
        if progress < -GRIPPER_TRAVEL:
            is_open[rested:] = not is_open[index]
            moving[rested:index] = True
            extreme, rested, advanced = gap, index, index
        elif progress > 2 * GRIPPER_NOISE:
            moving[max(advanced, index - 3) : index] = True
            extreme, rested, advanced = gap, index, index
        elif progress > -GRIPPER_NOISE:
            rested = index
    return is_open[:-1], moving[:-1]


def retime(states: State, task: Task, robot: Robot, pace: Pace) -> Retimed:
    """`states` are at the control rate."""
    joints = gaussian_filter1d(states.joints, SMOOTHING / CONTROL_PERIOD, axis=0, mode="nearest")
    stands = standstills(joints, robot)
    for first, last in stands:
        # Noise would add up to a long way. A slow drift survives, as it may be meant.
        knots = np.linspace(first, last, (last - first) // STAND_SAMPLES + 1).round().astype(int)
        joints[first:last] = interpolate(np.arange(first, last), knots, joints[knots])
    is_open, fingers_move = gripper_commands(states.opening, robot.gripper)
    at_limit = seconds_at_limit(*robot.chain.pose(joints), task, robot)
    clock = np.append(0, np.cumsum(_durations(states, at_limit, fingers_move, robot, pace)))
    times = np.arange(np.ceil((clock[-1] + pace.final_rest) / STEP) + 1) * STEP
    samples = np.arange(len(states))
    places = np.interp(times, clock, samples)
    readings = Reading(
        interpolate(places, samples, joints),
        interpolate(places, samples, states.opening),
        _with_tool(states, joints, places, robot),
        states.rotations[places.round().astype(int)],
    )
    middles = np.interp(times[:-1] + STEP / 2, clock, samples).astype(int)
    return Retimed(readings, is_open[middles.clip(max=len(is_open) - 1)], places, stands)


def standstills(joints: np.ndarray, robot: Robot) -> list[tuple[int, int]]:
    """The first and last sample of each stretch in which the tool stands still."""
    if len(joints) <= STAND_SAMPLES:
        return []
    windows = sliding_window_view(pose_points(*robot.chain.pose(joints)), STAND_SAMPLES + 1, axis=0)
    still = np.linalg.norm(np.ptp(windows, axis=-1), axis=-1) < STAND_SIZE
    covered = np.convolve(still, np.ones(STAND_SAMPLES + 1)) > 0
    edges = np.flatnonzero(np.diff(covered, prepend=False, append=False)).reshape(-1, 2)
    return [(first, end - 1) for first, end in edges]


def seconds_at_limit(
    tool: np.ndarray, rotation: np.ndarray, task: Task, robot: Robot
) -> np.ndarray:
    """How long the way from each pose to the next takes at the tool's speed limits."""
    motion = np.hstack([np.diff(tool, axis=0), turn_between(rotation[:-1], rotation[1:])])
    motion *= task.tool.free
    return np.maximum(
        np.linalg.norm(motion[:, :3], axis=1) / robot.tool.speed,
        np.linalg.norm(motion[:, 3:], axis=1) / robot.tool.turn_speed,
    )


def _with_tool(states: State, joints: np.ndarray, places: np.ndarray, robot: Robot) -> np.ndarray:
    """Object positions at `places`, with what is held kept where it was in the smoothed hand."""
    shift = robot.chain.pose(joints)[0] - states.tool
    positions = states.positions + states.held[..., None] * shift[:, None]
    return interpolate(places, np.arange(len(states)), positions)


def _durations(
    states: State, at_limit: np.ndarray, fingers_move: np.ndarray, robot: Robot, pace: Pace
) -> np.ndarray:
    """How long each interval between states is to take (s)."""
    # The median speed by distance covered, which no amount of idling can lower.
    ordered = np.sort(at_limit)
    cruise = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)] / CONTROL_PERIOD
    speed_up = np.clip(pace.fastest / max(cruise, 1e-9), 1, pace.most_speed_up)
    durations = np.clip(CONTROL_PERIOD / speed_up, at_limit / pace.fastest, at_limit / pace.slowest)
    fingers = fingers_move * np.abs(np.diff(states.opening)) / robot.gripper.speed
    reach = round(GRIPPER_SETTLING / CONTROL_PERIOD)
    just_moved = maximum_filter1d(fingers_move, reach + 1, origin=reach // 2, mode="constant")
    settling = (just_moved & ~fingers_move) * CONTROL_PERIOD
    return np.max([durations, fingers, settling], axis=0) + 1e-9
