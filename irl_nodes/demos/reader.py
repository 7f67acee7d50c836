"""A bag's joint positions and object poses, on one clock and in the robot's base frame."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from irl_nodes.demos.clock import ARRIVALS, Arrivals, Clock
from irl_nodes.demos.frames import is_named, pose_values
from irl_nodes.demos.objects import find_poses
from irl_nodes.demos.series import Series
from irl_nodes.demos.storage import JOINT_STATE, POSE, Bag, UnusableBag
from irl_nodes.demos.tables import WHEN, Tables
from irl_sim.robot import Robot
from irl_sim.task import Task


@dataclass(frozen=True)
class Recording:
    """Poses are a position and a quaternion. Text in their place says why there are none.

    `topic` is where most of the joint states are, with this many `messages` at these `times`.
    `clock` names where the times are from; without one, they only count messages.
    """

    joints: dict[str, Series]
    topic: str
    messages: int
    times: np.ndarray
    clock: str | None
    marks: dict[str, str]
    notes: list[str]
    poses: dict[str, Series | str] = field(default_factory=dict)


def read_bag(path: Path, task: Task | None = None, robot: Robot | None = None) -> Recording:
    """With a task and a robot, the poses of its objects are read too."""
    with Bag(path) as bag:
        topics = [topic for topic, kind in bag.types.items() if kind == JOINT_STATE]
        topics += [topic for topic, kind in bag.types.items() if kind == POSE and task]
        joints, poses, counts = Tables(), Tables(), dict.fromkeys(topics, 0)
        for topic, order, arrival, message in bag.messages(topics):
            counts[topic] += 1
            if bag.types[topic] == POSE:
                values = pose_values(message.pose.position, message.pose.orientation)
                poses.add((topic, message.header.frame_id), order, arrival, message.header, values)
            elif len(message.position) == len(message.name) > 0:
                key = topic, tuple(message.name)
                joints.add(key, order, arrival, message.header, message.position.tolist())
        if not joints:
            listed = ", ".join(sorted(bag.types)) or "none"
            lack = (
                "joint states with positions"
                if JOINT_STATE in bag.types.values()
                else "joint states"
            )
            raise UnusableBag(f"it has no {lack} ({JOINT_STATE}); its topics are: {listed}")
        recording, clock = _joints(joints, counts, robot, bag.marks)
        if task and robot:
            recording.poses.update(find_poses(bag, poses, clock, recording.topic, task, robot))
    return recording


def _joints(
    tables: Tables, counts: dict[str, int], robot: Robot | None, marks: dict[str, str]
) -> tuple[Recording, Clock]:
    """A joint that is on several topics is taken from the likeliest to be the measured one."""
    named = robot.state_topics if robot else ["joint_states"]

    def preference(topic: str) -> tuple[bool, bool, int, str]:
        return (
            not any(is_named(topic, name) for name in named),
            "state" not in topic,
            len(topic),
            topic,
        )

    pieces: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for topic, names in tables:
        rows = tables.rows((topic, names), len(names))
        for column, name in enumerate(names, WHEN):
            pieces[name][topic].append(rows[:, [*range(WHEN), column]])
    sources = {name: min(topics, key=preference) for name, topics in pieces.items()}
    samples = {name: _in_order(pieces[name][topic]) for name, topic in sources.items()}
    candidates = [name for name in (robot.joints if robot else ()) if name in samples] or samples
    leader = min(candidates, key=lambda name: (preference(sources[name]), -len(samples[name])))
    topic, clock = sources[leader], Clock(Arrivals(*samples[leader].T[:WHEN]))

    timed: dict[bytes, np.ndarray] = {}  # most joints share their messages
    joints = {}
    for name, rows in samples.items():
        if (key := rows[:, 0].tobytes()) not in timed:
            timed[key] = clock.times(Arrivals(*rows.T[:WHEN]))
        if series := Series.cleaned(timed[key], rows[:, WHEN]):
            joints[name] = series
    if not joints:
        raise UnusableBag(f"none of the positions on {topic} is finite")
    times = joints.get(leader, next(iter(joints.values()))).times

    notes = []
    carrying = sum(len(tables.rows(key, len(key[1]))) for key in tables if key[0] == topic)
    if skipped := len(samples[leader]) - len(times) + counts[topic] - carrying:
        notes.append(
            f"{skipped} of the {counts[topic]} messages on {topic} are skipped: duplicates, out "
            "of place in time, or without finite positions"
        )
    for name, rows in samples.items():
        if (unknown := np.isnan(rows[:, WHEN]).sum()) > skipped and name in joints:
            notes.append(f"{unknown} positions of {name} are not finite, and are skipped")
    if clock.name == ARRIVALS:
        notes.append("its header stamps do not run, so arrival times are used")
    if clock.jumps:
        notes.append(f"its clock jumps {clock.jumps} time(s), which is mended")
    if others := sorted(set(pieces[leader]) - {topic}):
        notes.append(f"joints are read from {topic}, not from {', '.join(others)}")
    return Recording(joints, topic, counts[topic], times, clock.name, marks, notes), clock


def _in_order(pieces: list[np.ndarray]) -> np.ndarray:
    rows = np.vstack(pieces)
    return rows[np.argsort(rows[:, 0], kind="stable")]
