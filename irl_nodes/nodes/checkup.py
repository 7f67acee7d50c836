"""Look at a live arm without moving it: nothing here publishes a command."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from irl_nodes.nodes.base import REAL, TASK_AND_ROBOT, IrlNode
from irl_nodes.nodes.guards import Guards
from irl_nodes.nodes.outputs import ACTIONS, command_topic, gripper_output
from irl_nodes.nodes.poses import Poses
from irl_nodes.nodes.process import Graph, ros
from irl_nodes.nodes.rivals import Rivals
from irl_nodes.nodes.sensors import Joints
from irl_sim.clearance import Clearance
from irl_sim.errors import IrlError
from irl_sim.kinematics import Chain
from irl_sim.robot import Gripper, Robot, load_robot

LISTENING, DISCOVERY = 2.0, 5.0  # s to measure for, and more to wait for what is missing
SLOWEST_RATE = 20.0  # Hz
SAME_MODEL = 0.01  # m

# What was checked, what is wrong with it if anything, and what was seen.
Finding = tuple[str, str | None, str]


class Listener(IrlNode):
    """Hears the robot's description, which lies beside its joint states."""

    NAME = "doctor"
    PARAMETERS = REAL | {"description": ("robot_description", "The topic of the robot's URDF")}

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.descriptions: list[String] = []
        self.listen(String, self.options["description"], self.descriptions.append, latched_too=True)


class Doctor(Listener):
    PARAMETERS = Listener.PARAMETERS | TASK_AND_ROBOT

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        task, robot = self._task, self.robot = self.task_and_robot()
        self.joints, self._poses = Joints(self, task, robot), Poses(self, task, robot, task.names)
        self._stops = Guards(self, robot.wrench, lambda _: None)
        self._rivals = Rivals(self, robot, ["policy", "teleop"])
        self._arrivals: list[float] = []
        self._wrenches: list[WrenchStamped] = []
        self.listen(JointState, robot.joint_states, self._on_joints, depth=1000)
        self.listen(WrenchStamped, robot.wrench.topic, self._wrenches.append)
        self._action: Any = None
        if self.real and robot.gripper.interface in ACTIONS:
            try:
                self._action = gripper_output(self, robot.gripper, "")
            except IrlError as error:
                self._action = error

    def hears_all(self) -> bool:
        return not (self.joints.problem() or self._poses.problem() or self._unheard(self.robot))

    def findings(self) -> Iterator[Finding]:
        robot, arrivals = self.robot, self._arrivals
        problem = self.joints.problem()
        if problem and not arrivals:
            topics = self.get_topic_names_and_types()
            others = [name for name, kinds in topics if "sensor_msgs/msg/JointState" in kinds]
            others = [name for name in others if self.count_publishers(name)]
            problem += (
                f"; they are on {', '.join(others)}" if others else "; is the driver running?"
            )
        rate = (len(arrivals) - 1) / np.ptp(arrivals) if len(arrivals) > 1 else 0.0
        slow = (
            f"only {rate:.0f} Hz; {SLOWEST_RATE:.0f} are needed"
            if rate < 0.9 * SLOWEST_RATE
            else None
        )
        yield (
            "joint states",
            problem or slow,
            f"{rate:.0f} Hz on {self.full_name(robot.joint_states)}",
        )
        if not problem:
            tool = robot.chain.pose(self.joints.arm)[0]
            yield (
                "pose",
                self._pose_problem(),
                "the tool is at {:.3f}, {:.3f}, {:.3f}".format(*tool),
            )
        yield "controller", self._unheard(robot), self.full_name(command_topic(robot))
        yield "other commanders", self._rivals.problem(), "none"
        if isinstance(self._action, IrlError):
            yield "gripper", str(self._action), ""
        elif self._action:
            yield "gripper", self._action.problem(), self._action.topic
        elif robot.finger_joints:
            yield (
                "gripper",
                self._unheard(robot.gripper),
                self.full_name(command_topic(robot.gripper)),
            )
        guarded = (
            "watched" if self._wrenches else f"nothing on {self.full_name(robot.wrench.topic)}"
        )
        yield "estop and wrench", self._stops.problem(), f"no estop; wrench: {guarded}"
        yield self._model()
        for name in self._task.names:
            found = self._poses.locate(name)
            where = "" if isinstance(found, str) else "at {:.3f}, {:.3f}, {:.3f}".format(*found)
            yield f"object {name}", found if isinstance(found, str) else None, where

    def _unheard(self, part: Robot | Gripper) -> str | None:
        topic = self.full_name(command_topic(part))
        if self.count_subscribers(topic):
            return None
        ends = "/joint_trajectory", "/commands"
        others = [name for name, _ in self.get_topic_names_and_types() if name.endswith(ends)]
        return f"nothing listens on {topic}" + f"; there are {', '.join(others)}" * bool(others)

    def _pose_problem(self) -> str | None:
        joints, robot = self.joints.arm, self.robot
        for k in np.flatnonzero(robot.beyond_limits(joints) > 0.01):
            return f"{list(robot.joints)[k]} is at {joints[k]:.2f}, outside the profile's limits"
        obstacle = Clearance(self._task, robot).obstacle(robot.per_joint("home"), joints)
        return obstacle and f"as it stands, {obstacle}; check the table's height and the tool"

    def _model(self) -> Finding:
        """Compares the two models up to the last joint, as their tool links may differ."""
        if not self.descriptions:
            return (
                "frames",
                None,
                f"not compared: nothing on {self.full_name(self.options['description'])}",
            )
        robot = self.robot
        try:
            model = ElementTree.fromstring(self.descriptions[-1].data)
            last = [j for j in model.findall("joint") if j.get("name") == list(robot.joints)[-1]]
            tip = last[0].findall("child")[0].attrib["link"] if last else robot.tool_link
            live = Chain(model, robot.base_frame, tip, np.zeros(3))
        except (ValueError, ElementTree.ParseError) as error:
            return "frames", f"the driver's description does not fit the profile: {error}", ""
        if live.names != list(robot.joints):
            return "frames", f"the driver's description has the joints {', '.join(live.names)}", ""
        joints = robot.per_joint("home") + np.random.default_rng(0).uniform(
            -1, 1, (8, len(live.names))
        )
        # Models may put a joint's origin anywhere on its axis, so what is compared is the motion.
        twists = [_twists_at_base(chain, joints) for chain in (live, robot.chain)]
        if (gap := np.abs(twists[0] - twists[1]).max()) > SAME_MODEL:
            return (
                "frames",
                f"the driver's model differs from the profile's by {gap * 100:.0f} cm",
                "",
            )
        return "frames", None, f"the driver's model agrees with the profile, in {robot.base_frame}"

    def _on_joints(self, message: JointState) -> None:
        if next(iter(self.robot.joints)) in message.name:
            self._arrivals.append(self.steady())


def examine_arm(real: bool, task: str, robot: str) -> list[Finding]:
    namespace, slash, _ = load_robot(robot).joint_states.rpartition("/")
    description = f"{namespace}{slash}robot_description"
    with ros(real, task=task, robot=robot, description=description) as graph:
        doctor = graph.add(Doctor)
        _spin(graph, lambda: False, LISTENING)
        _spin(graph, doctor.hears_all)
        return list(doctor.findings())


def fetch_description(topic: str) -> str:
    """The real arm's URDF."""
    with ros(True, description=topic) as graph:
        listener = graph.add(Listener)
        _spin(graph, lambda: bool(listener.descriptions))
        if not listener.descriptions:
            raise IrlError(
                f"nothing is on {listener.full_name(topic)}; is the arm's driver running?"
            )
        return listener.descriptions[-1].data


def tool_pose(real: bool, task: str, robot: str) -> tuple[np.ndarray, np.ndarray]:
    with ros(real, task=task, robot=robot) as graph:
        doctor = graph.add(Doctor)
        _spin(graph, lambda: not doctor.joints.problem())
        if problem := doctor.joints.problem():
            raise IrlError(problem)
        return doctor.robot.chain.pose(doctor.joints.arm)


def _twists_at_base(chain: Chain, joints: np.ndarray) -> np.ndarray:
    position, _, jacobian = chain.pose_and_jacobian(joints)
    linear, angular = np.split(jacobian.swapaxes(1, 2), 2, -1)
    return np.concatenate([linear + np.cross(position[:, None], angular), angular], -1)


def _spin(graph: Graph, done: Callable[[], bool], seconds: float = DISCOVERY) -> None:
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        graph.spin()
