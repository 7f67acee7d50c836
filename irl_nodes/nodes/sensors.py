"""Live topics as states."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from irl_nodes.nodes.base import IrlNode, seconds
from irl_nodes.nodes.poses import Poses
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading, State
from irl_sim.task import Task

JOINT_TIMEOUT = 0.2  # s of silence, on the steady clock, after which a joint's position is stale
# Some drivers report the fingers slowly, or not while a grasp is under way.
FINGER_TIMEOUT = 1.0


class Joints:
    """The latest position of each joint, by name, from however many publishers.

    `listen` replaces the node's own way of subscribing.
    """

    def __init__(
        self, node: IrlNode, task: Task, robot: Robot, listen: Callable[..., Any] | None = None
    ) -> None:
        self._node, self._robot, self._task = node, robot, task
        self._topic = " or ".join(map(node.full_name, robot.state_topics))
        self._latest: dict[str, tuple[float, float, float]] = {}  # position, when heard, stamp
        for topic in robot.state_topics:
            (listen or node.listen)(JointState, topic, self._on_joints)

    @property
    def arm(self) -> np.ndarray:
        return np.array([self._latest[name][0] for name in self._robot.joints])

    @property
    def opening(self) -> np.ndarray:
        gripper = self._robot.gripper
        if gripper.joint not in self._latest:
            return np.array(self._task.assumed_opening * gripper.width)
        return gripper.opening(np.array(self._latest[gripper.joint][0]))

    @property
    def has_fingers(self) -> bool:
        return self._robot.gripper.joint in self._latest

    @property
    def stamp(self) -> float:
        return self._latest[next(iter(self._robot.joints))][2]

    def problem(self) -> str | None:
        """Why the positions cannot be trusted, if they cannot."""
        if not self._latest:
            return f"no joint states on {self._topic}"
        robot, now = self._robot, self._node.steady()
        for name in (
            robot.state_names if self._task.needs_fingers or self.has_fingers else robot.joints
        ):
            if name not in self._latest:
                return f"{self._topic} has no {name}; it has {', '.join(self._latest)}"
            position, heard, _ = self._latest[name]
            if not math.isfinite(position):
                return f"the position of {name} is not finite"
            if now - heard > (JOINT_TIMEOUT if name in robot.joints else FINGER_TIMEOUT):
                return f"{self._topic} is stale: nothing new for {name}"
        return None

    def _on_joints(self, message: JointState) -> None:
        if len(message.name) != len(message.position):
            return
        now, stamp, latest = self._node.steady(), seconds(message.header.stamp), self._latest
        for name, position in zip(message.name, message.position, strict=True):
            # A driver that has lost its arm may go on repeating the last message.
            if not stamp or latest.get(name, (0, 0, 0))[::2] != (position, stamp):
                latest[name] = position, now, stamp


class Sensors:
    """Joints and object poses, through the same perception as training."""

    def __init__(
        self,
        node: IrlNode,
        task: Task,
        robot: Robot,
        joints: Joints | None = None,
        poses: Poses | None = None,
    ) -> None:
        self.joints = joints or Joints(node, task, robot)
        self.poses = poses or Poses(node, task, robot, task.names)
        self._perception = Perception(task, robot)
        self._state: State | None = None
        self._stamp = 0.0

    def problem(self) -> str | None:
        """Why there is no state to be trusted, if there is none."""
        return self.joints.problem() or self.poses.problem()

    def state(self) -> State:
        """Call once a `STEP`, and only while there is no `problem`."""
        (positions, rotations), placed = self.poses.every(), self.poses.newly_placed()
        reading = Reading(self.joints.arm, self.joints.opening, positions, rotations)
        previous, elapsed = self._state, self.joints.stamp - self._stamp
        if previous is not None and placed.any():
            # A newly given pose overrules where an untracked object was thought to be.
            previous = replace(
                previous,
                positions=np.where(placed[:, None], positions, previous.positions),
                rotations=np.where(placed[:, None, None], rotations, previous.rotations),
                held=previous.held & ~placed,
            )
        self._stamp = self.joints.stamp
        self._state = self._perception.update(reading, previous, elapsed if elapsed > 0 else STEP)
        return self._state

    def restart(self) -> None:
        """Take the next state to be at rest, with untracked objects where they were last given."""
        self._state = None
