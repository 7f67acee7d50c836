"""An arm behind ros2_control's controllers, written from their source and not from our simulator.

It has no physics: its joints are wherever the controller commands them.
"""

import time

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory


def rejection(message, joints):
    """Why JointTrajectoryController::validate_trajectory_msg would turn it down, or NaN get in."""
    times = [p.time_from_start.sec + p.time_from_start.nanosec / 1e9 for p in message.points]
    stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    fields = [
        (p.positions, p.velocities or p.positions, p.accelerations or p.positions)
        for p in message.points
    ]
    faults = {
        "other joints": sorted(message.joint_names) != sorted(joints),
        "no points": not times,
        "ends moving": bool(times) and any(message.points[-1].velocities),
        "ends in the past": bool(times and stamp) and stamp + times[-1] < time.time(),
        "times do not increase": (np.diff(times) <= 0).any(),
        "wrong size": any(len(field) != len(joints) for point in fields for field in point),
        "has effort": any(point.effort for point in message.points),
        "not finite": not all(np.isfinite(point.positions).all() for point in message.points),
        "jumps": bool(times) and times[0] <= 0,
    }
    return next((fault for fault, found in faults.items() if found), None)


class MockArm:
    """`log` holds each arm command as (when, where the arm was, target, seconds).

    `pace` scales the controller's time, as a UR's speed slider does. `corrupt` edits what is
    reported, and returns None for silence.
    """

    def __init__(self, node, robot, objects, split=False, order=None):
        self.robot, self.names = robot, list(robot.joints)
        self.joints, self.finger = robot.per_joint("home"), robot.gripper.open
        self.objects, self.pace, self.corrupt = objects, 1.0, lambda named: named
        self.log, self.grips, self.rejected, self.streamed = [], [], [], []
        self._move, self._ticked, self._node = None, time.monotonic(), node
        self._random = np.random.default_rng(0)
        self._states = [
            node.create_publisher(JointState, robot.joint_states, 10) for _ in range(1 + split)
        ]
        self._poses = {
            name: node.create_publisher(PoseStamped, f"objects/{name}/pose", 10) for name in objects
        }
        if order:
            self._order = order
            node.create_subscription(
                Float64MultiArray, f"{robot.controller}/commands", self._on_positions, 100
            )
        else:
            node.create_subscription(
                JointTrajectory, f"{robot.controller}/joint_trajectory", self._on_arm, 100
            )
        node.create_subscription(
            JointTrajectory, f"{robot.gripper.controller}/joint_trajectory", self._on_hand, 10
        )
        node.create_timer(0.01, self._update)

    @property
    def tool(self):
        return self.robot.chain.pose(self.joints)[0]

    def put(self, joints):
        """As by hand."""
        self.joints, self._move = joints, None

    def _on_arm(self, message):
        if reason := rejection(message, self.names):
            self.rejected.append(reason)
            return
        self._advance()
        (point,) = message.points
        target = np.array([point.positions[message.joint_names.index(name)] for name in self.names])
        seconds = point.time_from_start.sec + point.time_from_start.nanosec / 1e9
        self.log.append((time.monotonic(), self.joints, target, seconds))
        # Each trajectory starts from the measured state.
        self._move = [self.joints, target, seconds, 0.0]

    def _on_positions(self, message):
        self.joints = np.array([message.data[self._order.index(name)] for name in self.names])
        self.streamed.append(self.joints)

    def _on_hand(self, message):
        if reason := rejection(message, [self.robot.gripper.joint]):
            self.rejected.append(reason)
        else:
            self.grips.append(message.points[0].positions[0])

    def _advance(self):
        now = time.monotonic()
        elapsed, self._ticked = now - self._ticked, now
        if self._move:
            self._move[3] += elapsed * self.pace
            start, target, seconds, passed = self._move
            self.joints = start + min(passed / seconds, 1) * (target - start)

    def _update(self):
        self._advance()
        named = dict(zip(self.names, self.joints.tolist(), strict=True))
        named = self.corrupt(named | dict.fromkeys(self.robot.finger_joints, self.finger))
        stamp = self._node.get_clock().now().to_msg()
        names = self._random.permutation(list(named or ())).tolist()
        for k, publisher in enumerate(self._states if named else ()):
            own = [n for n in names if len(self._states) == 1 or (n in self.names) != k]
            message = JointState(
                name=own, position=[named[n] for n in own], velocity=[np.nan] * len(own)
            )
            message.header.stamp = stamp
            publisher.publish(message)
        for name, position in self.objects.items():
            message = PoseStamped()
            message.header.stamp, message.header.frame_id = stamp, self.robot.base_frame
            at = message.pose.position
            at.x, at.y, at.z = map(float, position)
            self._poses[name].publish(message)
