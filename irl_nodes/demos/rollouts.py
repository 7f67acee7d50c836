"""Save simulated states as a bag that is laid out like a recording."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from irl_nodes.demos.storage import JOINT_STATE, POSE, typestore
from irl_nodes.demos.writer import EpisodeWriter
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading
from irl_sim.task import Task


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
        yield task.pose_topic(name), POSE, types[POSE](header, pose)
