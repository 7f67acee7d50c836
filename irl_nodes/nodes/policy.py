"""policy_node: runs a trained policy for one episode at each `policy/start`."""

from typing import Any

import numpy as np

from irl_nodes.nodes.base import OK, REAL, RUN
from irl_nodes.nodes.driver import Driver
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Sensors
from irl_sim.actions import Actions
from irl_sim.observation import Observer
from irl_sim.state import CONTROL_PERIOD, TICKS_PER_STEP, State
from irl_sim.success import succeeded


class PolicyNode(Driver):
    NAME = "policy"
    PARAMETERS = RUN | REAL

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.required("run")
        assert self.trained
        task, robot = self.task_and_robot()
        self.connect(task, robot)
        self._policy, self._sensors = self.trained.policy, Sensors(self, task, robot, self.joints)
        self._observe, self._actions = Observer(task, robot), Actions(task, robot)

    def problem(self) -> str | None:
        return super().problem() or self._sensors.problem()

    def resume(self) -> None:
        super().resume()
        self._sensors.restart()
        self._ticks, self._is_open = 0, self.robot.gripper.is_open(self.joints.opening)
        self._states: list[State] = []

    def tick(self) -> None:
        if self.lost():
            self.hold("the arm is far from where it was sent")
        elif self._ticks % TICKS_PER_STEP == 0:
            self._decide()
        if self.armed:
            self.move(self._twist)
            self._ticks += 1

    def _decide(self) -> None:
        self._states.append(self._sensors.state())
        if self._ticks >= round(self.task.time_limit / CONTROL_PERIOD):
            done = succeeded(self.task, State.stack(self._states))
            self.hold(f"the episode is over, and {'succeeded' if done else 'failed'}", OK)
            return
        action = self._policy.act(self._observe(self._states[-1]))
        if not np.isfinite(action).all():
            self.hold("the policy's action is not finite")
            return
        self._twist, self._is_open = self._actions.decode(action, self._states[-1], self._is_open)
        self.grip(bool(self._is_open))


def main() -> None:
    run(PolicyNode)
