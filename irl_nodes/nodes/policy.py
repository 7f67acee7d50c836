"""policy_node: runs a trained policy for one episode at each `policy/start`."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from irl_nodes.nodes.base import OK, REAL, RUN, RUNNING, TAKEN_OVER
from irl_nodes.nodes.driver import Driver
from irl_nodes.nodes.poses import pose_message
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Sensors
from irl_nodes.nodes.steering import STEERING
from irl_nodes.runs.anticipation import Anticipation
from irl_nodes.runs.lifting import LiftFirst
from irl_nodes.runs.preflight import require_familiar, require_fit, require_known_load
from irl_nodes.runs.referee import Referee
from irl_sim.actions import Actions
from irl_sim.observation import Observer
from irl_sim.safety import Unsafe
from irl_sim.state import STEP, TICKS_PER_STEP, State

# Fingers get this long (s) to answer a new goal, which they have once they move this far (m).
GRIPPER_PATIENCE, ANSWER = 1.5, 0.001


class PolicyNode(Driver):
    NAME, PARTNER = "policy", "teleop"
    PARAMETERS = RUN | REAL | STEERING | {
        "dry_run": (False, "Publish the commands under policy/dry_run, where they move nothing"),
    }  # fmt: skip

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.required("run")
        assert self.trained
        self._run = self.trained
        task, robot = self.task_and_robot()
        self.connect(task, robot, task.names, self.options["dry_run"])
        self._sensors = Sensors(self, task, robot, self.joints, self.poses)
        self._observe, self._actions = Observer(task, robot), Actions(task, robot)
        self._lift_first = LiftFirst(task)
        self._beliefs = {
            name: self.publisher(PoseStamped, task.pose_topic(name))
            for name in task.untracked
            if task.objects[name].movable and not self.dry_run
        }

    def start(self) -> str:
        if self.state == TAKEN_OVER:
            self._publish_beliefs()
            self.stop()
        return super().start()

    def check_scene(self) -> None:
        require_fit(self._run, self.task, self.robot, self.real)
        # What is still in the hand since the last episode is not where it was first given.
        self._latest = self._sensors.state()
        if self._latest.held.any():
            self._publish_beliefs()
        self._sensors.restart()
        self._latest = self._sensors.state()
        trained = self.task if self.task.path else self._run.task
        require_familiar(trained, self._latest, self.task.table_height)
        require_known_load(self.task, self.robot, self._latest)
        self._sensors.restart()
        self._anticipate = Anticipation(self._latest.tool)
        self._referee, self._ticks = Referee(self.task), 0
        self._is_open = self.robot.gripper.is_open(self.joints.opening)
        self._asked = 0.0, 0  # the fingers' gap at the last goal, and the steps left to answer it

    def busy(self) -> str | None:
        return "the policy is running; stop it first" if self.state == RUNNING else None

    def tick(self) -> None:
        deciding, self._ticks = self._ticks % TICKS_PER_STEP == 0, self._ticks + 1
        if deciding:
            self._latest = self._sensors.state()
        if self.state == TAKEN_OVER:
            if not self._partner_steers:
                self.follow_operator()
            return
        if deciding:
            self._decide(self._anticipate(self._latest, self._safety.controller.position))
        self.move(self._twist)
        # After the command, which must not wait for it.
        if deciding and (done := self._referee.verdict(self._latest)) is not None:
            self.hold(f"the episode is over, and {'succeeded' if done else 'failed'}", OK)

    def on_twist(self) -> None:
        super().on_twist()
        if self.state == RUNNING:
            self._take_over()

    def on_gripper(self, is_open: bool) -> None:
        if self.task.tool.gripper != "free":
            return
        if self.state == RUNNING and is_open != self._is_open:
            self._take_over()
        if self.state == TAKEN_OVER and not self._partner_steers and not self.problem():
            self.fingers.send(is_open)

    def _decide(self, state: State) -> None:
        action = self._run.policy.act(self._observe(state))
        if not np.isfinite(action).all():
            raise Unsafe("the policy's action is not finite")
        self._twist, is_open = self._actions.decode(action, state, self._is_open)
        self._twist[:2] *= self._lift_first(state, self._twist)
        # A real gripper may take half a second to answer, and gets no other goal meanwhile.
        gap, patience = self._asked
        if patience and abs(state.opening - gap) < ANSWER:
            self._asked = gap, patience - 1
            # A goal that the policy no longer wants would strike further on, so the arm waits.
            self._twist *= is_open == self._is_open
        else:
            self._is_open, travels = is_open, self.fingers.send(bool(is_open))
            self._asked = float(state.opening), round(GRIPPER_PATIENCE / STEP) * travels
        if self.dry_run and self._ticks % (10 * TICKS_PER_STEP) == 1:
            speeds = ", ".join(f"{value:+.2f}" for value in self._twist)
            fingers = "open" if self._is_open else "close"
            self.report(f"dry run: would move by ({speeds}) m/s and rad/s, and {fingers}")

    def _take_over(self) -> None:
        """An armed teleop_node steers if there is one, and else this node does."""
        self._partner_steers = self.partner_state == RUNNING
        self.resume() if self._partner_steers else self.brake()
        self._publish_beliefs()
        self.enter(TAKEN_OVER)
        self.report(f"taken over; call {self.full_name(self.NAME)}/start to hand back")

    def _publish_beliefs(self) -> None:
        """Where untracked objects have been carried to, for the recorder and for the next start."""
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.robot.base_frame)
        for name, publisher in self._beliefs.items():
            k = self.task.names.index(name)
            turn = Rotation.from_matrix(self._latest.rotations[k]).as_quat()
            message = pose_message(header, [*self._latest.positions[k], *turn])
            self.poses.on_pose(name, message)
            publisher.publish(message)


def main() -> None:
    run(PolicyNode)
