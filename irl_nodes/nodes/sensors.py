"""Live topics as states."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from irl_nodes.demos.resampling import rotation_matrices
from irl_nodes.demos.writer import pose_topic
from irl_nodes.nodes.base import IrlNode
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading, State
from irl_sim.task import Task

# Seconds of silence, on the steady clock, after which an input is stale.
JOINT_TIMEOUT, POSE_TIMEOUT = 0.25, 0.5


def seconds(stamp: Any) -> float:
    """A ROS time or duration message in seconds."""
    return stamp.sec + stamp.nanosec / 1e9


class Joints:
    """The latest position of each joint, by name, from however many publishers."""

    def __init__(self, node: IrlNode, robot: Robot) -> None:
        self._node, self._robot, self._names = node, robot, robot.state_names
        self._topic = " or ".join(
            node.resolve_topic_name(node.scoped(t)) for t in robot.state_topics
        )
        self._latest: dict[str, tuple[float, float]] = {}
        self.stamp = 0.0
        for topic in robot.state_topics:
            node.listen(JointState, topic, self._on_joints)

    @property
    def arm(self) -> np.ndarray:
        return np.array([self._latest[name][0] for name in self._robot.joints])

    @property
    def opening(self) -> np.ndarray:
        return self._robot.gripper.opening(np.array(self._latest[self._robot.gripper.joint][0]))

    def problem(self) -> str | None:
        """Why the positions cannot be trusted, if they cannot."""
        if not self._latest:
            return f"no joint states on {self._topic}"
        for name in self._names:
            if name not in self._latest:
                return f"{self._topic} has no {name}; it has {', '.join(self._latest)}"
            position, heard = self._latest[name]
            if not math.isfinite(position):
                return f"the position of {name} is not finite"
            if self._node.steady() - heard > JOINT_TIMEOUT:
                return f"{self._topic} is stale: nothing new for {name}"
        return None

    def _on_joints(self, message: JointState) -> None:
        if len(message.name) != len(message.position):
            return
        now = self._node.steady()
        for name, position in zip(message.name, message.position, strict=True):
            self._latest[name] = position, now
        if self._names[0] in message.name:
            self.stamp = seconds(message.header.stamp)


class Sensors:
    """Joints and object poses, through the same perception as training."""

    def __init__(
        self, node: IrlNode, task: Task, robot: Robot, joints: Joints | None = None
    ) -> None:
        self._task, self._frame, self._joints = (
            task,
            robot.base_frame,
            joints or Joints(node, robot),
        )
        self._node = node
        self._perception = Perception(task, robot)
        self._poses = np.zeros((len(task.objects), 7))
        self._heard: dict[str, tuple[str, float]] = {}
        self._placed = np.zeros(len(task.objects), bool)
        self._state: State | None = None
        self._stamp = 0.0
        for index, name in enumerate(task.objects):
            callback = partial(self._on_pose, index, name)
            node.listen(PoseStamped, pose_topic(name), callback, latched_too=name in task.untracked)

    def problem(self) -> str | None:
        """Why there is no state to be trusted, if there is none."""
        if problem := self._joints.problem():
            return problem
        for name, pose in zip(self._task.objects, self._poses, strict=True):
            if name not in self._heard:
                return f"no pose on {pose_topic(name)}"
            frame, heard = self._heard[name]
            if frame not in ("", self._frame):
                return f"the pose of {name} is in the frame {frame}, not in {self._frame}"
            if not np.isfinite(pose).all():
                return f"the pose of {name} is not finite"
            if name not in self._task.untracked and self._node.steady() - heard > POSE_TIMEOUT:
                return f"{pose_topic(name)} is stale"
        return None

    def state(self) -> State:
        """Call once a `STEP`, and only while there is no `problem`."""
        positions, rotations = self._poses[:, :3].copy(), rotation_matrices(self._poses[:, 3:])
        reading = Reading(self._joints.arm, self._joints.opening, positions, rotations)
        previous, elapsed = self._state, self._joints.stamp - self._stamp
        if previous is not None:
            # A newly given pose overrules where an untracked object was thought to be.
            placed = self._placed
            previous = replace(
                previous,
                positions=np.where(placed[:, None], positions, previous.positions),
                rotations=np.where(placed[:, None, None], rotations, previous.rotations),
                held=previous.held & ~placed,
            )
        self._placed[:] = False
        self._stamp = self._joints.stamp
        self._state = self._perception.update(reading, previous, elapsed if elapsed > 0 else STEP)
        return self._state

    def restart(self) -> None:
        """Take the next state to be at rest, with untracked objects where they were last given."""
        self._state = None

    def _on_pose(self, index: int, name: str, message: PoseStamped) -> None:
        at, turn = message.pose.position, message.pose.orientation
        pose = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
        self._placed[index] |= pose != self._poses[index].tolist()
        self._poses[index] = pose
        self._heard[name] = message.header.frame_id.lstrip("/"), self._node.steady()
