"""The work of `irl inspect`: which episodes to record again, and why.

A problem is what makes training leave an episode out. What training repairs is a note.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.loading import WAS_INTERRUPTED, Demonstrations, read_or_explain, review
from irl_nodes.demos.reader import Recording
from irl_nodes.demos.resampling import NO_CLOCK, blind_move, joints_at
from irl_nodes.demos.storage import UnusableBag
from irl_nodes.demos.story import common_offsets, failed_tests, require_limits
from irl_nodes.demos.writer import CORRECTION, INTERRUPTED, OPEN, recover
from irl_nodes.progress import tracked
from irl_sim.errors import IrlError
from irl_sim.kinematics import angle_between
from irl_sim.robot import Robot
from irl_sim.state import State
from irl_sim.task import Task

GAP, GAP_PERIODS = 0.15, 5  # a gap is longer than this (s), and than so many usual periods
WINDOW = 0.25  # s over which speeds are taken, which averages sensor noise out
IDLE_SPEED = 0.03  # rad/s, of the joint that moves most
MUCH_IDLE = 0.25
LONG_WAY = 2.0  # times the usual distance travelled
LOCKED_TURN = np.radians(25)


@dataclass
class Findings:
    """About one bag. What could not be found out is None."""

    path: str
    topic: str | None = None
    messages: int = 0
    duration_s: float | None = None
    clock: str | None = None
    rate_hz: float | None = None
    gaps: int | None = None
    longest_gap_s: float | None = None
    idle_share: float | None = None
    limits_exceeded: list[str] | None = None
    task_achieved: bool | None = None
    outlier: bool | None = None
    interrupted: bool = False
    first: dict[str, float] = field(default_factory=dict)
    last: dict[str, float] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Inspection:
    episodes: list[Findings]
    notes: list[str]


def inspect(paths: Sequence[Path], task: Task | None, robot: Robot | None) -> Inspection:
    """Limits are checked with a robot, and the rest of what training asks with a task too."""
    notes = _recover_below(paths)
    found: dict[Path, Findings] = {}

    def measured() -> Iterable[tuple[Path, Recording | str]]:
        bags = find_bags(paths)
        for bag in tracked(bags, len(bags), "bags"):
            recording, found[bag] = read_or_explain(bag, task, robot), Findings(str(bag))
            if isinstance(recording, str):
                found[bag].problems.append(recording)
            else:
                _measure(found[bag], recording, robot)
            yield bag, recording

    if task and robot:
        loaded = review(measured(), task, robot)
        _judge(found, loaded)
        notes += common_offsets(list(loaded.recorded.values()), task, robot)
    else:
        for _ in measured():
            pass
    return Inspection(list(found.values()), notes)


def _recover_below(paths: Sequence[Path]) -> list[str]:
    notes = []
    for folder in sorted({open_.parent for p in paths for open_ in p.rglob(OPEN)}):
        try:
            notes += [f"Recovered {bag}, which a recorder left open." for bag in recover(folder)]
        except IrlError as error:
            notes.append(f"{error}.")
    return notes


def _measure(found: Findings, recording: Recording, robot: Robot | None) -> None:
    found.topic, found.messages, found.clock = recording.topic, recording.messages, recording.clock
    found.first = {name: float(one.values[0]) for name, one in recording.joints.items()}
    found.last = {name: float(one.values[-1]) for name, one in recording.joints.items()}
    found.notes += recording.notes
    if CORRECTION in recording.marks:
        found.notes.append("it is a correction, so it need not show the whole task")
    if INTERRUPTED in recording.marks:
        found.interrupted = True
        found.problems.append(WAS_INTERRUPTED)
    if not recording.clock:
        found.problems.append(NO_CLOCK)
        return
    times, steps = recording.times, np.diff(recording.times)
    found.duration_s = round(float(times[-1] - times[0]), 3)
    if found.duration_s < 2 * WINDOW:
        found.problems.append(f"it lasts only {found.duration_s:.2f} s")
        return
    is_gap = steps > max(GAP, GAP_PERIODS * float(np.median(steps)))
    found.rate_hz, found.gaps = round(len(steps) / found.duration_s, 1), int(is_gap.sum())
    found.longest_gap_s = round(float((steps * is_gap).max()), 3)
    if found.gaps:
        found.notes.append(
            f"it has {found.gaps} gap(s), the longest of {found.longest_gap_s:.2f} s"
        )

    known = robot is not None and set(robot.joints) <= set(recording.joints)
    names = list(robot.joints if robot and known else recording.joints)
    # Without a robot, other joints than the arm's may well be published less often.
    regular = [name for name in names if known or len(recording.joints[name]) > len(times) / 2]
    found.problems += filter(None, [blind_move(recording, regular)])
    windows = min(round(found.duration_s / WINDOW), 100_000)
    grid, window = np.linspace(times[0], times[-1], windows + 1, retstep=True)
    joints = joints_at(grid, recording, names)
    speeds = np.abs(np.diff(joints, axis=0)) / window
    found.idle_share = round(float(np.mean(speeds.max(1) < IDLE_SPEED)), 3)
    if np.ptp(joints, axis=0).max() < 0.01:
        found.problems.append("the arm never moves")
    elif found.idle_share > MUCH_IDLE:
        found.notes.append(
            f"the arm is idle {found.idle_share:.0%} of the time, which training cuts"
        )
    if robot and known:
        _check_limits(found, joints, speeds, window, robot)
    elif robot:
        found.problems.append(f"it lacks joints of the robot {robot.name}")


def _check_limits(
    found: Findings, joints: np.ndarray, speeds: np.ndarray, window: float, robot: Robot
) -> None:
    found.limits_exceeded = []
    fastest = np.linalg.norm(np.diff(robot.chain.pose(joints)[0], axis=0), axis=1).max() / window
    if fastest > 1.05 * robot.tool.speed:
        found.limits_exceeded.append("tool speed")
        found.notes.append(
            f"the tool reaches {fastest:.2f} m/s, which training slows to {robot.tool.speed} m/s"
        )
    if (speeds > robot.per_joint("velocity")).any():
        found.limits_exceeded.append("joint speed")
    if (beyond := robot.beyond_limits(joints).max(0)).max() > 0.01:
        found.limits_exceeded.append("joint range")
        name = list(robot.joints)[beyond.argmax()]
        found.notes.append(f"{name} goes {beyond.max():.2f} rad beyond the profile's limit")
    try:
        require_limits(joints, robot)
    except UnusableBag as error:
        found.problems.append(str(error))


def _judge(found: dict[Path, Findings], loaded: Demonstrations) -> None:
    """With a task, training's own verdict replaces what the joints alone suggested."""
    task = loaded.task
    ways = {bag: _distance_travelled(shown.states) for bag, shown in loaded.usable.items()}
    usual = np.median(list(ways.values())) if ways else np.inf
    for bag, findings in found.items():
        findings.problems = [loaded.left_out[bag]] if bag in loaded.left_out else []
        if (states := loaded.recorded.get(bag)) is None:
            continue
        if not task.is_motion and bag not in loaded.corrections:
            findings.task_achieved = not failed_tests(states, task)
        findings.outlier = bag in loaded.outliers
        if ways.get(bag, 0) > LONG_WAY * usual:
            findings.outlier = True
            findings.notes.append(f"the tool goes {ways[bag] / usual:.1f} times as far as is usual")
        low, high = task.in_base_frame(task.tool.workspace)
        outside = np.abs(states.tool - states.tool.clip(low, high)).max()
        if not task.is_motion and outside > 0.01 and findings.limits_exceeded is not None:
            findings.limits_exceeded.append("workspace")
            findings.notes.append(
                f"the tool is up to {outside * 100:.0f} cm outside tool.workspace"
            )
        turn = angle_between(states.tool_rotation, states.tool_rotation[0]).max()
        if not task.tool.free[3:].any() and turn > LOCKED_TURN:
            findings.notes.append(f"the tool turns {np.degrees(turn):.0f}°, which the task ignores")


def _distance_travelled(states: State) -> float:
    return float(np.linalg.norm(np.diff(states.tool, axis=0), axis=1).sum())
