"""Opening and closing the gripper."""

import numpy as np

from irl_nodes.nodes.base import IrlNode
from irl_nodes.nodes.outputs import gripper_output
from irl_nodes.nodes.sensors import Joints
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Task

GRASPED = 0.005  # m by which fingers may stand wider than the grasp that they have made


class Fingers:
    """One goal per change; another only if the fingers are still at the far end much later."""

    def __init__(
        self, node: IrlNode, task: Task, robot: Robot, joints: Joints, prefix: str
    ) -> None:
        self._node, self._joints, self._gripper = node, joints, robot.gripper
        self._output = gripper_output(node, robot.gripper, prefix) if robot.finger_joints else None
        # Simulated fingers press only for as long as they are short of their goal.
        self._closed = robot.gripper.closing_to(task.narrowest) * (node.real and task.needs_fingers)
        self._task = task
        self.forget()

    def forget(self) -> None:
        """Take the last goal to be unknown, as when something else may have sent one."""
        self._goal: tuple[bool, float] | None = None

    def problem(self) -> str | None:
        """Why a goal that the task needs would not arrive, if it would not."""
        closes = self._task.tool.gripper == "closed" and self._joints.has_fingers
        return (
            self._output.problem()
            if self._output and (self._task.needs_fingers or closes)
            else None
        )

    def send(self, is_open: bool) -> bool:
        """Returns whether the fingers now have a new goal that they must travel to."""
        gripper, opening, now = self._gripper, float(self._joints.opening), self._node.steady()
        wanted = gripper.width if is_open else self._closed
        way, last = abs(wanted - opening), self._goal
        if last and last[0] == is_open:
            overdue = now - last[1] > 2 * gripper.width / gripper.speed
            if not (overdue and way > 0.98 * gripper.width and self._joints.has_fingers):
                return False
        self._goal = is_open, now
        # Asked for a gap that it has or is within, a Franka Hand moves there and stops grasping.
        if not self._output or (not is_open and wanted and opening < wanted + GRASPED):
            return False
        self._output.send(
            np.array([gripper.position(wanted)]), max(way / gripper.speed, CONTROL_PERIOD)
        )
        return self._joints.has_fingers and bool(
            last or is_open != gripper.is_open(self._joints.opening)
        )
