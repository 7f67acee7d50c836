"""The ways in which ros2_control takes commands for an arm and for a gripper."""

from array import array
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from irl_nodes.nodes.base import IrlNode
from irl_sim.errors import IrlError
from irl_sim.robot import Gripper, Robot
from irl_sim.state import CONTROL_PERIOD

FORWARD_PERIOD = 0.004  # s between positions for a controller that does not interpolate
ACTIONS = {
    "gripper_command": "GripperCommand",
    "parallel_gripper_command": "ParallelGripperCommand",
}


def command_topic(part: Robot | Gripper) -> str:
    return f"{part.controller}/{'commands' if part.interface == 'forward' else 'joint_trajectory'}"


class Output:
    """Publishes trajectories of one point. With a `prefix`, they go where no controller listens."""

    KIND: Any = JointTrajectory

    def __init__(self, node: IrlNode, part: Robot | Gripper, names: list[str], prefix: str) -> None:
        self._node, self._names = node, names
        self._message = JointTrajectory(joint_names=names, points=[JointTrajectoryPoint()])
        topic = prefix + command_topic(part).lstrip("/") if prefix else command_topic(part)
        self._publisher, self.topic = node.publisher(self.KIND, topic), node.full_name(topic)

    def problem(self) -> str | None:
        """Why a command would not arrive, if it would not."""
        if not self._publisher.get_subscription_count():
            return f"no controller listens on {self.topic}"
        return None

    def send(self, positions: np.ndarray, seconds: float, start: np.ndarray | None = None) -> None:
        """Positions only and no stamp, which every distribution's controller takes as "from now".

        `start` is where the joints are, if that is not where they were last sent.
        """
        point = self._message.points[0]
        point.positions, arrival = array("d", positions.tolist()), point.time_from_start
        arrival.sec, arrival.nanosec = divmod(round(seconds * 1e9), 10**9)
        self._publisher.publish(self._message)

    def halt(self, positions: np.ndarray, seconds: float) -> None:
        """The last command for now."""
        self.send(positions, seconds)


class ForwardGripper(Output):
    KIND = Float64MultiArray

    def send(self, positions: np.ndarray, seconds: float, start: np.ndarray | None = None) -> None:
        self._publisher.publish(Float64MultiArray(data=positions.tolist()))


class ForwardArm(Output):
    """The controller jumps to whatever it is given, so the way to each target is filled in here.

    Its messages have no names, so the joints' order is read from the controller itself.
    """

    KIND = Float64MultiArray

    def __init__(self, node: IrlNode, part: Robot, names: list[str], prefix: str) -> None:
        super().__init__(node, part, names, prefix)
        self._order: list[str] | None = None if node.real and not prefix else names
        self._move: tuple[np.ndarray, np.ndarray, float, float] | None = None
        self._last = part.per_joint("home")
        self._asker = node.create_client(
            GetParameters, node.scoped(f"{part.controller}/get_parameters")
        )
        node.every(0.5, self._ask)
        node.create_timer(FORWARD_PERIOD, self._fill_in)

    def problem(self) -> str | None:
        if self._order is None:
            return f"{self._asker.srv_name} does not say in which order the controller takes joints"
        if sorted(self._order) != sorted(self._names):
            return f"the controller has the joints {', '.join(self._order)}, not the profile's"
        return super().problem()

    def send(self, positions: np.ndarray, seconds: float, start: np.ndarray | None = None) -> None:
        self._move = self._last if start is None else start, positions, self._now(), CONTROL_PERIOD

    def halt(self, positions: np.ndarray, seconds: float) -> None:
        self._move = self._last, positions, self._now(), seconds

    def _fill_in(self) -> None:
        if self._move and self._order:
            start, end, began, seconds = self._move
            share = min(max(self._now() - began, 0) / seconds, 1)
            self._last = start + share * (end - start)
            named = dict(zip(self._names, self._last.tolist(), strict=True))
            self._publisher.publish(Float64MultiArray(data=[named[name] for name in self._order]))
            self._move = self._move if share < 1 else None

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _ask(self) -> None:
        def learn(answer: Any) -> None:
            self._order = [
                name for one in answer.result().values for name in one.string_array_value
            ]

        if self._order is None and self._asker.service_is_ready():
            self._asker.call_async(GetParameters.Request(names=["joints"])).add_done_callback(learn)


class GripperAction:
    """Goals are not waited for: the fingers' joint states tell what came of them."""

    def __init__(self, node: IrlNode, gripper: Gripper) -> None:
        try:
            from control_msgs import action

            self._kind = getattr(action, ACTIONS[gripper.interface])
        except (ImportError, AttributeError):
            raise IrlError(
                f"the gripper takes {ACTIONS[gripper.interface]} goals, which need the package "
                "control_msgs; install it, or change gripper.interface in the robot profile"
            ) from None
        self._gripper, self.topic = gripper, node.full_name(gripper.controller)
        self._client = ActionClient(node, self._kind, gripper.controller)

    def problem(self) -> str | None:
        return None if self._client.server_is_ready() else f"no action server is at {self.topic}"

    def send(self, positions: np.ndarray, seconds: float) -> None:
        self._client.send_goal_async(
            fill_goal(self._kind.Goal(), self._gripper, float(positions[0]))
        )


def fill_goal(goal: Any, gripper: Gripper, position: float) -> Any:
    """Both actions take the position of the gripper's joint, which for Franka is half the gap."""
    if gripper.interface == "gripper_command":
        goal.command.position, goal.command.max_effort = position, float(gripper.force)
    else:
        goal.command = JointState(name=[gripper.joint], position=[position], effort=[gripper.force])
    return goal


def arm_output(node: IrlNode, robot: Robot, prefix: str) -> Output:
    return (ForwardArm if robot.interface == "forward" else Output)(
        node, robot, list(robot.joints), prefix
    )


def gripper_output(node: IrlNode, gripper: Gripper, prefix: str) -> Output | GripperAction:
    """The simulator and a dry run take a trajectory in place of an action."""
    if gripper.interface in ACTIONS and node.real and not prefix:
        return GripperAction(node, gripper)
    kind = ForwardGripper if gripper.interface == "forward" else Output
    return kind(node, gripper, [gripper.joint], prefix)
