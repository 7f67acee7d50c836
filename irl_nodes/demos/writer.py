"""Write episodes as rosbag2 folders."""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import Writer
from scipy.spatial.transform import Rotation

from irl_nodes.demos.reader import JOINT_STATE, POSE, typestore
from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading
from irl_sim.task import Task

FORMAT_KEY, FORMAT_VERSION = "irl_nodes_format", 1
# SQLite storage with this metadata version plays on Humble, Jazzy and Kilted.
ROSBAG_VERSION: Final = 8


def pose_topic(name: str) -> str:
    return f"objects/{name}/pose"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IrlError(f"cannot use {folder} as a folder: {error.strerror}") from None


class EpisodeWriter:
    """One bag. It is hidden until `keep` gives it the next free name in `folder`."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self._folder = folder
        self._staging = Path(tempfile.mkdtemp(prefix=".recording_", dir=folder))
        self._writer = Writer(self._staging / "episode", version=ROSBAG_VERSION)
        self._writer.set_custom_data(FORMAT_KEY, str(FORMAT_VERSION))
        self._writer.open()
        self._connections: dict[str, Any] = {}

    def write(
        self, topic: str, kind: str, nanoseconds: int, serialised: bytes | memoryview
    ) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                "/" + topic.lstrip("/"), kind, typestore=typestore()
            )
        self._writer.write(self._connections[topic], nanoseconds, serialised)

    def keep(self) -> Path:
        self._writer.close()
        taken = [path.name.removeprefix("episode_") for path in self._folder.glob("episode_*")]
        last = max((int(number) for number in taken if number.isdecimal()), default=-1)
        for number in count(last + 1):
            path = self._folder / f"episode_{number:03d}"
            try:
                path.mkdir()  # claims the name against another recorder
            except FileExistsError:
                continue
            break
        (self._staging / "episode").replace(path)
        self._staging.rmdir()
        return path

    def discard(self) -> None:
        self._writer.close()
        shutil.rmtree(self._staging)


def write_episode(folder: Path, task: Task, robot: Robot, readings: Reading) -> Path:
    """Save readings taken one `STEP` apart, laid out like a recording."""
    writer = EpisodeWriter(folder)
    for index in range(len(readings)):
        # Time starts after zero, which ROS reads as "no stamp".
        nanoseconds = round((index + 1) * STEP * 1e9)
        for topic, kind, message in _messages(task, robot, readings[index], nanoseconds):
            writer.write(topic, kind, nanoseconds, typestore().serialize_cdr(message, kind))
    return writer.keep()


def _messages(
    task: Task, robot: Robot, reading: Reading, nanoseconds: int
) -> Iterator[tuple[str, str, Any]]:
    types: dict[str, Any] = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
    header = types["std_msgs/msg/Header"](stamp, robot.base_frame)
    joints, empty = robot.named_positions(reading), np.empty(0)
    state = types[JOINT_STATE](header, list(joints), np.array(list(joints.values())), empty, empty)
    yield robot.joint_states, JOINT_STATE, state
    turns = Rotation.from_matrix(reading.rotations).as_quat()
    for name, position, turn in zip(task.objects, reading.positions, turns, strict=True):
        pose = types["geometry_msgs/msg/Pose"](
            types["geometry_msgs/msg/Point"](*position),
            types["geometry_msgs/msg/Quaternion"](*turn),
        )
        yield pose_topic(name), POSE, types[POSE](header, pose)
