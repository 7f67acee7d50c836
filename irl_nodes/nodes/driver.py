"""The only way in which a node commands the arm: through the safety layer, and only while armed."""

from collections import deque
from itertools import pairwise
from typing import ClassVar

import numpy as np
from std_msgs.msg import String

from irl_nodes.nodes.base import HOLDING, HOMING, LATCHED, OK, RUNNING, TAKEN_OVER, WARN, IrlNode
from irl_nodes.nodes.fingers import Fingers
from irl_nodes.nodes.guards import Guards
from irl_nodes.nodes.outputs import arm_output
from irl_nodes.nodes.poses import Poses
from irl_nodes.nodes.rivals import Rivals
from irl_nodes.nodes.sensors import Joints
from irl_nodes.nodes.steering import Steering
from irl_sim.errors import IrlError
from irl_sim.homing import stops_on_the_way_home
from irl_sim.robot import Robot
from irl_sim.safety import Command, SafetyLayer, Unsafe
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Task

# How far (m, rad) a real tool may be from its locked axes at the start.
MOST_OFFSET, MOST_TILT = 0.02, np.radians(10)
BRAKING_TICKS = 4
RIVAL_PERIOD = 0.25  # s


class Driver(IrlNode):
    """Subclasses call `connect`, and implement `tick`, which runs every control period while armed.

    Each message asks for one small step, so a node that dies leaves the arm standing. A hold
    leaves the gripper as it is. `PARTNER` is the one other node that may command the same arm.
    """

    PARTNER: ClassVar[str]
    state = HOLDING

    def connect(self, task: Task, robot: Robot, watched: list[str], dry_run: bool = False) -> None:
        """`watched` are the objects whose poses are needed. They include the fixtures."""
        self.task, self.robot, self.dry_run = task, robot, dry_run
        self.joints, self.poses = Joints(self, task, robot), Poses(self, task, robot, watched)
        self._safety, self._stops = (
            SafetyLayer(task, robot),
            Guards(self, robot.wrench, self.alarm),
        )
        prefix = f"{self.NAME}/dry_run/" * dry_run
        self._arm = arm_output(self, robot, prefix)
        self.fingers = Fingers(self, task, robot, self.joints, prefix)
        self._rivals = Rivals(self, robot, [self.get_name(), self.PARTNER])
        self.steering = Steering(self, robot.base_frame, self.on_gripper, self.on_twist)
        self._state_topic = self.publisher(String, f"{self.NAME}/state", LATCHED)
        self._partner_state = HOLDING
        self.listen(String, f"{self.PARTNER}/state", self._on_partner, latched_too=True)
        self._way: deque[np.ndarray] = deque()
        self._idle_ticks, self._sent = BRAKING_TICKS, False
        self._limited: str | None = None
        self.enter(HOLDING)
        self.offer(f"{self.NAME}/start", self.start)
        self.offer(f"{self.NAME}/stop", self.stop)
        self.offer(f"{self.NAME}/home", self.home)
        self.create_timer(CONTROL_PERIOD, self.control)
        self.every(CONTROL_PERIOD, self._watch)
        self.every(RIVAL_PERIOD, self._look_for_rivals)
        self.report(f"disarmed; call {self.full_name(self.NAME)}/start")

    def tick(self) -> None:
        raise NotImplementedError

    def on_gripper(self, is_open: bool) -> None:
        raise NotImplementedError

    def on_twist(self) -> None:
        if self.state == HOMING:
            self.hold("a twist interrupted the move home")

    @property
    def armed(self) -> bool:
        return self.state != HOLDING

    @property
    def partner_state(self) -> str:
        """What a node said last does not count once it has gone."""
        alive = self.count_publishers(self.full_name(f"{self.PARTNER}/state"))
        return self._partner_state if alive else HOLDING

    def enter(self, state: str) -> None:
        self.state = state
        if not self.dry_run:
            self._state_topic.publish(String(data=state))

    def problem(self, homing: bool = False) -> str | None:
        """What forbids moving now, if anything. The way home needs no loose object's pose."""
        needed = self.task.fixtures if homing or self.state == HOMING else None
        return self._stops.problem() or self.joints.problem() or self.poses.problem(needed)

    def not_ready(self, homing: bool = False) -> str | None:
        """What forbids starting to move: a `problem`, or who would hear us, and whom else."""
        if (problem := self.problem(homing)) or self.dry_run:
            return problem
        if self.partner_state in (HOMING, TAKEN_OVER):
            return f"{self.PARTNER} has the arm ({self.partner_state}); stop it first"
        hand = None if homing else self.fingers.problem()
        return self._arm.problem() or hand or self._rivals.problem()

    def start(self) -> str:
        if problem := f"already {self.state}" if self.armed else self.not_ready():
            raise IrlError(problem)
        self._require_aligned()
        self.check_scene()
        self.resume()
        self.steering.forget()
        self.fingers.forget()
        self.enter(RUNNING)
        if self.task.tool.gripper != "free":
            self.fingers.send(self.task.tool.gripper == "open")
        return self.report("running")

    def check_scene(self) -> None:
        """Raises IrlError to refuse a start."""

    def stop(self) -> str:
        return self.hold("stopped", OK)

    def home(self) -> str:
        """Move slowly to where episodes start. The fingers stay as they are."""
        if self.dry_run:
            raise IrlError("a dry run does not move; go home without it")
        if problem := self.not_ready(homing=True) or self.busy():
            raise IrlError(problem)
        self.resume()
        self._place_fixtures()
        stops = stops_on_the_way_home(self.task, self.robot, self.joints.arm)
        self._way = deque(point for leg in pairwise(stops) for point in self._safety.plan(*leg))
        self.enter(HOMING)
        return self.report(f"moving home, which takes {len(self._way) * CONTROL_PERIOD:.0f} s")

    def busy(self) -> str | None:
        """Why the arm is not free to be sent home."""
        return None

    def alarm(self, reason: str) -> None:
        self.hold(reason)

    def hold(self, reason: str, level: bytes = WARN) -> str:
        if (
            self._sent
            and not self.joints.problem()
            and (halt := self._safety.halt(self.joints.arm))
        ):
            self._arm.halt(halt.joints, halt.seconds)
        self._sent = False
        self.enter(HOLDING)
        return self.report(f"holding: {reason}", level)

    def resume(self) -> None:
        """Continue from where the arm is, at rest."""
        self._safety.reset(self.joints.arm)
        self._sent, self._idle_ticks, self._origin = False, BRAKING_TICKS, self.joints.arm

    def brake(self) -> None:
        """Have `follow_operator` bring the arm to rest, unless there is input."""
        self._idle_ticks = 0

    def move(self, twist: np.ndarray) -> None:
        self._place_fixtures()
        if self.dry_run:  # nothing follows, so each step starts from where the arm is
            self._safety.controller.move_to(self.joints.arm)
        self._send(self._safety.step(twist, self.joints.arm))

    def follow_operator(self) -> None:
        """One tick of teleoperation. While the input is silent nothing is sent, once at rest."""
        if (twist := self.steering.twist) is not None and twist.any():
            if self._idle_ticks >= BRAKING_TICKS and not self._sent:
                self._require_aligned()  # the arm may have been moved by other means meanwhile
                self._safety.rejoin(self.joints.arm)
                self._origin = self._safety.controller.joints
            self._idle_ticks = 0
            self.move(twist)
        elif self._idle_ticks < BRAKING_TICKS or (self._sent and self._safety.is_behind):
            self._idle_ticks += 1
            self.move(np.zeros(6))
        else:
            self._sent = False

    def control(self) -> None:
        self._watch()
        try:
            if self.state == HOMING:
                self._go_home()
            elif self.armed:
                self.tick()
        except Unsafe as reason:
            self.hold(str(reason))

    def destroy_node(self) -> None:
        if self.armed:
            self.stop()
        super().destroy_node()

    def _require_aligned(self) -> None:
        distance, angle = self._safety.controller.misalignment(self.joints.arm)
        if self.real and (distance > MOST_OFFSET or angle > MOST_TILT):
            raise Unsafe(
                f"the tool is {np.degrees(angle):.0f}° and {distance * 100:.0f} cm from where the "
                f"task locks it, and would swing back; first call {self.NAME}/home"
            )

    def _go_home(self) -> None:
        self._place_fixtures()
        if not self._way:
            self._sent = False
            self.hold("at home", OK)
        elif command := self._safety.follow(self._way[0], self.joints.arm):
            self._way.popleft()
            self._send(command)

    def _send(self, command: Command) -> None:
        self._arm.send(command.joints, command.seconds, None if self._sent else self._origin)
        self._sent = True
        if command.limited != self._limited:
            self._limited = command.limited
            self.report(f"slowed: {command.limited}", WARN) if command.limited else self.report(
                self.state
            )

    def _place_fixtures(self) -> None:
        for name in self.task.fixtures:
            if (pose := self.poses.of(name)) is not None:
                self._safety.clearance.place(name, pose)

    def _watch(self) -> None:
        if self.armed and (problem := self.problem()):
            self.hold(problem)

    def _look_for_rivals(self) -> None:
        if self.armed and not self.dry_run and (problem := self._rivals.problem()):
            self.hold(problem)

    def _on_partner(self, message: String) -> None:
        self._partner_state = message.data
        if message.data == RUNNING and self.state == RUNNING:
            self.fingers.forget()
