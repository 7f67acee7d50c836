"""teleop_node: `teleop/twist` and `teleop/gripper` to arm commands."""

from typing import Any

from irl_nodes.nodes.base import REAL, RUNNING, TASK_AND_ROBOT
from irl_nodes.nodes.driver import Driver
from irl_nodes.nodes.process import run
from irl_nodes.nodes.steering import STEERING
from irl_sim.state import CONTROL_PERIOD


class TeleopNode(Driver):
    """In simulation it arms itself; a real arm waits for `teleop/start`."""

    NAME, PARTNER = "teleop", "policy"
    PARAMETERS = TASK_AND_ROBOT | REAL | STEERING

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        task, robot = self.task_and_robot()
        self._arms_itself = not self.real
        self.connect(task, robot, task.fixtures)
        self.every(CONTROL_PERIOD, self._arm_if_allowed)

    def stop(self) -> str:
        self._arms_itself = False
        return super().stop()

    def alarm(self, reason: str) -> None:
        self._arms_itself = False
        super().alarm(reason)

    def busy(self) -> str | None:
        return "the policy is running" if self.partner_state == RUNNING else None

    def tick(self) -> None:
        self.follow_operator()

    def on_gripper(self, is_open: bool) -> None:
        if self.task.tool.gripper == "free" and self.armed and not self.problem():
            self.fingers.send(is_open)

    def _arm_if_allowed(self) -> None:
        if self._arms_itself and not self.armed and not self.not_ready():
            self.start()


def main() -> None:
    run(TeleopNode)
