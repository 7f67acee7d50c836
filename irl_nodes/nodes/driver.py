"""The only way in which a node commands the arm: through the controller, and only while armed."""

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from irl_nodes.nodes.base import OK, WARN, IrlNode
from irl_nodes.nodes.sensors import Joints
from irl_sim.controller import JOINT_LEAD, Controller
from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Task

# Beyond this many times the controller's lead, something else has moved the arm.
LOST = 2.0
# How far (m, rad) a real tool may be from its locked axes at the start.
MOST_OFFSET, MOST_TILT = 0.02, np.radians(10)


def trajectory_topic(controller: str) -> str:
    return f"{controller}/joint_trajectory"


class Driver(IrlNode):
    """Subclasses call `connect`, and implement `tick`, which runs every control period while armed.

    Each message asks for one small step, so holding is simply sending nothing more. That leaves
    the gripper as it is.
    """

    def connect(self, task: Task, robot: Robot) -> None:
        self.task, self.robot, self.armed = task, robot, False
        self.joints = Joints(self, robot)
        self._controller = Controller(task, robot, robot.per_joint("home"))
        self._arm = self.publisher(JointTrajectory, trajectory_topic(robot.controller))
        self._hand = self.publisher(JointTrajectory, trajectory_topic(robot.gripper.controller))
        self._estop = False
        self._goal: tuple[bool, float] | None = None
        self.listen(Bool, "estop", self._on_estop, latched_too=True)
        self.offer(f"{self.NAME}/start", self.start)
        self.offer(f"{self.NAME}/stop", self.stop)
        self.create_timer(CONTROL_PERIOD, self._control)
        self.every(CONTROL_PERIOD, self._watch)
        self.report(f"disarmed; call {self.resolve_service_name(self.scoped(self.NAME))}/start")

    def tick(self) -> None:
        raise NotImplementedError

    def problem(self) -> str | None:
        """What forbids moving now, if anything."""
        return "estop is set" if self._estop else self.joints.problem()

    def start(self) -> str:
        if self.armed:
            raise IrlError("already running")
        if problem := self.problem():
            raise IrlError(problem)
        distance, angle = self._controller.misalignment(self.joints.arm)
        if self.real and (distance > MOST_OFFSET or angle > MOST_TILT):
            raise IrlError(
                f"the tool is {np.degrees(angle):.0f}° and {distance * 100:.0f} cm from where the "
                "task locks it, and would swing back; first turn it as it is at the home pose"
            )
        self.resume()
        self.armed, self._goal = True, None
        if self.task.tool.gripper != "free":
            self.grip(self.task.tool.gripper == "open")
        return self.report("running")

    def stop(self) -> str:
        return self.hold("stopped", OK)

    def hold(self, reason: str, level: bytes = WARN) -> str:
        self.armed = False
        return self.report(f"holding: {reason}", level)

    def resume(self) -> None:
        """Continue from where the arm is, at rest."""
        self._controller.reset(self.joints.arm)

    def lost(self) -> bool:
        """Whether the arm is far from where it was last sent."""
        measured = self.joints.arm
        tool = np.linalg.norm(self.robot.chain.pose(measured)[0] - self._controller.position)
        joint = np.abs(measured - self._controller.joints).max()
        return bool(tool > LOST * self.robot.tool.lead or joint > LOST * JOINT_LEAD)

    def move(self, twist: np.ndarray) -> None:
        targets = self._controller.step(twist, self.joints.arm).tolist()
        self._arm.publish(_trajectory(list(self.robot.joints), targets, CONTROL_PERIOD))

    def grip(self, is_open: bool) -> None:
        """One goal per change; another only if the fingers are still at the far end much later."""
        gripper = self.robot.gripper
        way = abs(is_open * gripper.width - float(self.joints.opening))
        if self._goal and self._goal[0] == is_open:
            overdue = self.steady() - self._goal[1] > 2 * gripper.width / gripper.speed
            if not (overdue and way > 0.98 * gripper.width):
                return
        self._goal = is_open, self.steady()
        duration = max(way / gripper.speed, CONTROL_PERIOD)
        self._hand.publish(
            _trajectory([gripper.joint], [gripper.position(is_open * gripper.width)], duration)
        )

    def _control(self) -> None:
        self._watch()
        if self.armed:
            self.tick()

    def _watch(self) -> None:
        if self.armed and (problem := self.problem()):
            self.hold(problem)

    def _on_estop(self, message: Bool) -> None:
        self._estop = message.data
        if self._estop:
            self.stop()
            self.hold("estop is set")


def _trajectory(names: list[str], positions: list[float], seconds: float) -> JointTrajectory:
    """Positions only and no stamp, which every distribution's controller takes as "from now"."""
    arrival = Duration(seconds=seconds).to_msg()
    point = JointTrajectoryPoint(positions=positions, time_from_start=arrival)
    return JointTrajectory(joint_names=names, points=[point])
