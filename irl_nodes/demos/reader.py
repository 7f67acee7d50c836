"""Find bags, and read the joint positions and object poses in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from irl_sim.errors import IrlError

JOINT_STATE, POSE = "sensor_msgs/msg/JointState", "geometry_msgs/msg/PoseStamped"
POSE_TOPIC = re.compile(r"(?:.*/)?objects/(\w+)/pose")
STORAGE_SUFFIXES = (".mcap", ".db3", ".bag")
# Header stamps that are further apart than this (s) are not from one running clock.
LONGEST_GAP = 60.0


class UnusableBag(IrlError):
    """One bag cannot serve as a demonstration. The message says why, without naming the bag."""


@dataclass(frozen=True)
class Series:
    """Finite samples at increasing times (s)."""

    times: np.ndarray
    values: np.ndarray

    @classmethod
    def cleaned(cls, times: np.ndarray, values: np.ndarray) -> "Series":
        finite = np.isfinite(values.reshape(len(values), -1)).all(-1)
        times, first = np.unique(times[finite], return_index=True)
        return cls(times, values[finite][first])


@dataclass(frozen=True)
class Recording:
    """A bag's joint positions, and object poses as x, y, z and a quaternion x, y, z, w."""

    joints: dict[str, Series]
    poses: dict[str, Series]
    frames: dict[str, set[str]]


@cache
def typestore() -> Typestore:
    """The types that we use are the same in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_HUMBLE)


def find_bags(paths: Iterable[Path]) -> list[Path]:
    """The bags that are, or lie below, the given paths. Each appears once."""
    bags: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise IrlError(f"{path} does not exist; give a bag or a folder of bags")
        found = list(_bags_below(path))
        if not found:
            raise IrlError(
                f"{path} holds no bags; a bag is a folder with a metadata.yaml, or a file "
                f"ending in {', '.join(STORAGE_SUFFIXES)} (`irl record` makes them)"
            )
        bags |= {bag.resolve(): bag for bag in found}
    return list(bags.values())


def _bags_below(path: Path) -> Iterator[Path]:
    if (path / "metadata.yaml").is_file() or (path.is_file() and path.suffix in STORAGE_SUFFIXES):
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _bags_below(child)


def read_bag(path: Path, joint_topic: str = "joint_states") -> Recording:
    """A joint that is on several topics is taken from `joint_topic`, in any namespace."""
    try:
        joint_rows, pose_rows, frames = _decode(path)
    except UnusableBag:
        raise
    except Exception as error:  # each storage format fails in its own way
        raise UnusableBag(f"it cannot be read ({error})") from None
    groups = {key: np.array(rows) for key, rows in joint_rows.items()}
    main = max(groups.values(), key=np.size)
    by_stamp = _runs(main[:, 1])
    if not by_stamp and not _runs(main[:, 0]):
        raise UnusableBag("neither its header stamps nor its arrival times advance")

    def times(rows: np.ndarray) -> np.ndarray:
        if not by_stamp:
            return rows[:, 0]
        # Another publisher's stamps may be unset, or from another clock than the arm's.
        arrivals = rows[:, 0] + np.interp(rows[:, 0], main[:, 0], main[:, 1] - main[:, 0])
        return np.where(np.abs(rows[:, 1] - arrivals) < 1.0, rows[:, 1], arrivals)

    samples: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for (topic, names), rows in groups.items():
        stamps = times(rows)
        for column, name in enumerate(names, start=2):
            samples[name][topic].append(np.column_stack([stamps, rows[:, column]]))
    joints = {}
    for name, topics in samples.items():
        best = min(
            topics, key=lambda t: (not f"/{t}".endswith("/" + joint_topic.lstrip("/")), len(t))
        )
        joints[name] = Series.cleaned(*np.concatenate(topics[best]).T)
    tables = {name: np.array(rows) for name, rows in pose_rows.items()}
    poses = {name: Series.cleaned(times(rows), rows[:, 2:]) for name, rows in tables.items()}
    return Recording(_not_empty(joints), _not_empty(poses), frames)


def _decode(path: Path) -> tuple[dict[Any, list[Any]], dict[str, list[Any]], dict[str, set[str]]]:
    """Rows of arrival time, header stamp and values: by topic and joint names, and by object."""
    joints, poses, frames = defaultdict(list), defaultdict(list), defaultdict(set)
    with AnyReader([path], default_typestore=typestore()) as reader:
        objects = {
            link.topic: match[1]
            for link in reader.connections
            if link.msgtype == POSE and (match := POSE_TOPIC.fullmatch(link.topic))
        }
        wanted = [c for c in reader.connections if c.msgtype == JOINT_STATE or c.topic in objects]
        unread = sum(link.msgcount for link in wanted)
        for link, arrival, raw in reader.messages(wanted) if wanted else ():
            unread -= 1
            message: Any = reader.deserialize(raw, link.msgtype)
            when = arrival / 1e9, message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            if link.topic in objects:
                at, turn = message.pose.position, message.pose.orientation
                row = (*when, at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w)
                poses[objects[link.topic]].append(row)
                frames[objects[link.topic]].add(message.header.frame_id.lstrip("/"))
            elif len(message.position) == len(message.name) > 0:
                joints[link.topic, tuple(message.name)].append((*when, *message.position.tolist()))
        if unread > 0:
            raise UnusableBag(f"{unread} of the messages that its metadata lists cannot be read")
        if not joints:
            topics = ", ".join(sorted(reader.topics)) or "none"
            raise UnusableBag(f"it has no joint states ({JOINT_STATE}); its topics are: {topics}")
    return joints, poses, frames


def _runs(times: np.ndarray) -> bool:
    """Whether these could be readings of one running clock."""
    steps = np.diff(times)
    if not len(steps):
        return True
    return bool(np.mean(steps > 0) > 0.2 and steps.min() > -0.1 and steps.max() < LONGEST_GAP)


def _not_empty(series: dict[str, Series]) -> dict[str, Series]:
    return {name: one for name, one in series.items() if len(one.times)}
