"""sim_node: a PyBullet arm behind the topics of a ros2_control one."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from irl_nodes.demos.loading import load_starts
from irl_nodes.nodes.base import LATCHED, RUN, WARN, IrlNode, seconds
from irl_nodes.nodes.flaws import HARSH, Flaws
from irl_nodes.nodes.outputs import command_topic
from irl_nodes.nodes.poses import pose_message
from irl_nodes.nodes.process import run
from irl_sim.errors import IrlError
from irl_sim.robot import Gripper, Robot
from irl_sim.starts import Purpose, stream_of_starts
from irl_sim.state import Reading
from irl_sim.trajectory import Trajectory, Waypoint
from irl_sim.world import World


class SimNode(IrlNode):
    NAME = "simulator"
    PARAMETERS = RUN | {
        "seed": (0, "Seeds the starts"),
        "starts": ("", "Bags whose first states are the starts, in turn"),
        "rate": (60.0, "Joint states and poses per simulated second"),
        "speed": (1.0, "Simulated seconds per second; at 0 it does not advance by itself"),
        "harsh": (False, "Add latency, noise, a slow gripper and other masses and friction"),
    }

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        options = self.options
        self.task, self.robot = self.task_and_robot()
        robot = self.robot
        if not 10 <= options["rate"] <= 1000:
            raise IrlError("the parameter rate must be between 10 and 1000")
        self._period, self._ticks = 1 / options["rate"], 0
        self._flaws = HARSH if options["harsh"] else Flaws()
        self._world = World(self.task, robot, self._period, self._flaws.physics_rate)
        self._starts, self._random = self._plan_starts(), np.random.default_rng(options["seed"])
        self._recent: deque[Reading] = deque(maxlen=2)
        self._clock_topic = self.create_publisher(Clock, "/clock", 10)
        self._joint_states = self.publisher(JointState, robot.joint_states)
        self._poses = [
            self.publisher(PoseStamped, self.task.pose_topic(name), 10 if body.tracked else LATCHED)
            for name, body in self.task.objects.items()
        ]
        flaws = self._flaws
        self._obey(robot, list(robot.joints), self._on_arm, flaws.latency)
        if robot.finger_joints:
            delay = flaws.latency + flaws.gripper_delay
            self._obey(robot.gripper, [robot.gripper.joint], self._on_hand, delay)
        self.offer("simulator/reset", self.reset)
        self.offer("simulator/repeat", lambda: self.reset(self._recent.pop()))
        self.offer("simulator/back", lambda: self.reset(self._recent[0]))
        self.reset()
        if options["speed"]:
            self.every(self._period / options["speed"], self.advance)
        self.report(f"simulating {self.task.name} on {robot.name}")

    def reset(self, start: Reading | None = None) -> str:
        """Go to the next start, or to this one. Time runs on, so that no clock jumps back."""
        self._recent.append(next(self._starts) if start is None else start)
        mass, friction = 1 + self._flaws.spread * self._random.uniform(-1, 1, 2)
        self._world.vary(mass, friction, 1.0)
        self._world.reset(self._recent[-1])
        self._due: list[tuple[float, Callable[[], None]]] = []
        self._trajectory: Trajectory | None = None
        self._target = self._world.joints
        self.reading = World.read([self._world])[0]
        self._velocities = np.zeros_like(self.reading.joints)
        self.publish(everything=True)
        return "at a new start"

    def advance(self) -> None:
        self._carry_out()
        self._ticks += 1
        if self._trajectory:
            self._target = self._trajectory.at(self.now).tolist()
        self._world.step(self._target)
        before, self.reading = self.reading, World.read([self._world])[0]
        self._velocities = (self.reading.joints - before.joints) / self._period
        if self._ticks % self._flaws.ticks_per_message:
            self._clock_topic.publish(Clock(clock=self._stamp))
        else:
            self.publish()

    @property
    def now(self) -> float:
        return self._ticks * self._period

    @property
    def _stamp(self) -> Time:
        sec, nanosec = divmod(round(self.now * 1e9), 10**9)
        return Time(sec=sec, nanosec=nanosec)

    def _plan_starts(self) -> Iterator[Reading]:
        if self.options["starts"]:
            return cycle(load_starts(Path(self.options["starts"]), self.task, self.robot))
        return stream_of_starts(self.task, self.robot, Purpose.LIVE, self.options["seed"])

    def publish(self, everything: bool = False) -> None:
        """An untracked object's pose is given only with `everything`, as a lab would type it in."""
        header = Header(stamp=self._stamp, frame_id=self.robot.base_frame)
        joints = self.robot.named_positions(self.reading)
        unmeasured = [np.nan] * (len(joints) - len(self._velocities))
        self._joint_states.publish(
            JointState(
                header=header,
                name=list(joints),
                position=list(joints.values()),
                velocity=self._velocities.tolist() + unmeasured,
            )
        )
        turns = Rotation.from_matrix(self.reading.rotations).as_quat().tolist()
        for index, body in enumerate(self.task.objects.values()):
            if body.tracked or everything:
                position = self._random.normal(
                    self.reading.positions[index], self._flaws.pose_noise
                )
                self._poses[index].publish(pose_message(header, [*position, *turns[index]]))
        self._clock_topic.publish(Clock(clock=header.stamp))

    def _obey(
        self, part: Robot | Gripper, names: list[str], act: Callable[[Any], None], delay: float
    ) -> None:
        def on_trajectory(message: JointTrajectory) -> None:
            self._due.append((self.now + delay - 1e-9, partial(act, message)))
            self._carry_out()

        def on_positions(message: Float64MultiArray) -> None:
            point = JointTrajectoryPoint(positions=message.data)
            on_trajectory(JointTrajectory(joint_names=names, points=[point]))

        if part.interface == "forward":
            self.listen(Float64MultiArray, command_topic(part), on_positions)
        else:
            self.listen(JointTrajectory, command_topic(part), on_trajectory)

    def _carry_out(self) -> None:
        due, self._due = self._due, [one for one in self._due if one[0] > self.now]
        for when, act in due:
            if when <= self.now:
                act()

    def _on_arm(self, message: JointTrajectory) -> None:
        accepted = self._accept(message, list(self.robot.joints), self._world.joints)
        self._trajectory = accepted or self._trajectory

    def _on_hand(self, message: JointTrajectory) -> None:
        """Like a real gripper, it takes the goal and goes there at its own speed."""
        if accepted := self._accept(message, [self.robot.gripper.joint], [0.0]):
            self._world.grip(float(self.robot.gripper.opening(accepted.at(np.inf)[0])))

    def _accept(
        self, message: JointTrajectory, joints: list[str], measured: list[float]
    ) -> Trajectory | None:
        points = [
            Waypoint(seconds(p.time_from_start), p.positions, p.velocities, p.accelerations)
            for p in message.points
        ]
        stamp = seconds(message.header.stamp)
        try:
            return Trajectory(joints, measured, self.now, message.joint_names, points, stamp)
        except ValueError as error:
            self.report(f"rejected a trajectory: {error}", WARN)
            return None


def main() -> None:
    run(SimNode)
