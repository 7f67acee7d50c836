"""teleop_node: `teleop/twist` and `teleop/gripper` to arm commands."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Float64

from irl_nodes.nodes.base import REAL, TASK_AND_ROBOT, WARN
from irl_nodes.nodes.driver import Driver
from irl_nodes.nodes.process import run
from irl_sim.state import CONTROL_PERIOD

# An unplugged joystick sends no zero, so silence for this long (s) counts as one.
INPUT_TIMEOUT = 0.25
BRAKING_TICKS = 4


class TeleopNode(Driver):
    """In simulation it arms itself; a real arm waits for `teleop/start`."""

    NAME = "teleop"
    PARAMETERS = TASK_AND_ROBOT | REAL

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.connect(*self.task_and_robot())
        self._twist, self._heard, self._quiet_ticks = np.zeros(6), -math.inf, BRAKING_TICKS
        self._arms_itself = not self.real
        self.listen(TwistStamped, "teleop/twist", self._on_twist)
        self.listen(Float64, "teleop/gripper", self._on_gripper)
        self.every(CONTROL_PERIOD, self._arm_if_allowed)

    def stop(self) -> str:
        self._arms_itself = False
        return super().stop()

    def tick(self) -> None:
        if self.steady() - self._heard < INPUT_TIMEOUT:
            if self._quiet_ticks >= BRAKING_TICKS or self.lost():
                self.resume()
            self._quiet_ticks = 0
            self.move(self._twist)
        elif self._quiet_ticks < BRAKING_TICKS and not self.lost():
            self._quiet_ticks += 1
            self.move(np.zeros(6))

    def _arm_if_allowed(self) -> None:
        if self._arms_itself and not self.armed and not self.problem():
            self.start()

    def _on_twist(self, message: TwistStamped) -> None:
        linear, angular = message.twist.linear, message.twist.angular
        twist = np.array([linear.x, linear.y, linear.z, angular.x, angular.y, angular.z])
        frame, base = message.header.frame_id.lstrip("/"), self.robot.base_frame
        self._heard = -math.inf
        if frame not in ("", base):
            self.report(f"ignoring twists in the frame {frame}; send them in {base}", WARN)
        elif not np.isfinite(twist).all():
            self.report("ignoring twists that are not finite", WARN)
        elif self.armed:
            self._twist, self._heard = twist.clip(-1e3, 1e3), self.steady()
            self.report("running")

    def _on_gripper(self, message: Float64) -> None:
        free = self.task.tool.gripper == "free"
        if free and self.armed and not self.problem() and math.isfinite(message.data):
            self.grip(message.data >= 0.5)


def main() -> None:
    run(TeleopNode)
