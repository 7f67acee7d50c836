"""operator_node: a person's device and words, turned into twists and calls to the other nodes."""

from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, Vector3
from std_msgs.msg import Float64, Header, String
from std_srvs.srv import Trigger

from irl_nodes.nodes.base import (
    HOLDING,
    HOMING,
    LATCHED,
    OK,
    REAL,
    RUN,
    RUNNING,
    TAKEN_OVER,
    WARN,
    IrlNode,
)
from irl_nodes.nodes.devices import attach
from irl_nodes.nodes.poses import pose_message
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Joints
from irl_nodes.nodes.steering import STEERING
from irl_sim.errors import IrlError, unknown
from irl_sim.placing import touched_pose, typed_pose

SHORT = {"": "next", "d": "discard", "r": "redo"}
SETTLING = 0.2  # s for a new start of the simulator to reach every node


class OperatorNode(IrlNode):
    """With a `run` it attends the policy, and otherwise the recorder.

    Devices call `steer`, `toggle_gripper` and `command`, and show `summary` and `status`.
    """

    NAME = "operator"
    PARAMETERS = RUN | REAL | STEERING | {
        "operator": ("topic", "keyboard, gamepad, browser, topic or hand"),
        "layout": ("", "A gamepad layout's name or file; with topic or hand, for its buttons"),
        "port": (0, "The browser page's port on this computer; 0 for any that is free"),
        "place": ("", "Poses to give, as in `cube 0.5 0.1; goal 0.4 0 0.2`"),
    }  # fmt: skip
    _devices = ExitStack()

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.task, self.robot = self.task_and_robot()
        self.joints = Joints(self, self.task, self.robot)
        self.kept, self.recording, self.warning = 0, False, ""
        self._driver = "policy" if self.trained else "teleop"
        self._driver_state, self.busy, self.abandoned = HOLDING, False, False
        self._is_open: bool | None = None
        self._callers: dict[str, Any] = {}
        self._poses: dict[str, Any] = {}
        # Not unless it steers, or it would fix the type of a topic that is the user's to publish.
        if self.options["operator"] not in ("topic", "hand"):
            self._twist = self.publisher(TwistStamped, self.options["twist_topic"])
        self._gripper = self.publisher(Float64, "teleop/gripper")
        for node, services in {
            "recorder": ("start", "stop", "discard", "redo"),
            "simulator": ("reset", "repeat", "back"),
            self._driver: ("start", "stop", "home"),
        }.items():
            for service in (f"{node}/{name}" for name in services):
                self._callers[service] = self.create_client(Trigger, self.scoped(service))
        self.listen(DiagnosticStatus, "recorder/status", self._on_recorder, latched_too=True)
        self.listen(String, f"{self._driver}/state", self._on_driver, latched_too=True)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_health, 10)
        for placing in filter(str.strip, self.options["place"].split(";")):
            self._place(*placing.split())
        self.report("ready")
        self._devices = attach(self)

    @property
    def summary(self) -> str:
        doing = f"policy {self._driver_state}" if self.trained else "not recording"
        return f"{'recording' if self.recording else doing}; {self.kept} kept"

    @property
    def homing(self) -> bool:
        return self._driver_state == HOMING

    def steer(self, shares: np.ndarray) -> None:
        """A twist in shares of the speed limits. It lasts a moment only, so repeat it."""
        limits = self.robot.tool.twist
        linear, angular = (
            Vector3(**dict(zip("xyz", half, strict=True)))
            for half in (shares.clip(-1, 1) * limits * (not self.busy)).reshape(2, 3).tolist()
        )
        self._twist.publish(TwistStamped(twist=Twist(linear=linear, angular=angular)))

    def toggle_gripper(self) -> None:
        if self._is_open is None or self._driver_state != (TAKEN_OVER if self.trained else RUNNING):
            self._is_open = bool(self.robot.gripper.is_open(self.joints.opening))
        self._is_open = not self._is_open
        self._gripper.publish(Float64(data=float(self._is_open)))

    def command(self, line: str) -> None:
        """Stopping is always taken. Anything else is ignored until the last command is done."""
        word, *arguments = line.split() or [""]
        # In a hurry, Enter must stop the arm even after a stray key.
        by_itself = self.homing or (self.trained and self._driver_state == RUNNING)
        if by_itself and word not in ("keep", "discard", "redo", "place"):
            word = "stop"
        word = SHORT.get(word, word)
        if word == "next":
            word = "stop" if self.trained else "keep" if self.recording else "start"
        if word == "stop":
            self._callers[f"{self._driver}/stop"].call_async(Trigger.Request())
        elif not self.busy:
            self.busy = True
            self.executor.create_task(self._carry_out(word, arguments))

    def destroy_node(self) -> None:
        self._devices.close()
        super().destroy_node()

    async def _carry_out(self, word: str, arguments: list[str]) -> None:
        actions: dict[str, Callable[[], Coroutine[Any, Any, str]]] = {
            "go" if self.trained else "start": self._go if self.trained else self._start,
            "keep": lambda: self._finish("recorder/stop", "simulator/reset"),
            "discard": lambda: self._finish("recorder/discard", "simulator/reset"),
            "redo": lambda: self._finish("recorder/redo", "simulator/repeat"),
            "home": lambda: self._call(f"{self._driver}/home"),
            **({} if self.trained else {"enable": lambda: self._call("teleop/start")}),
        }
        try:
            if word in ("place", "touch"):
                self.report(self._place(*arguments or [""], touched=word == "touch"))
            elif word in actions:
                self.status = await actions[word]()
            else:
                raise IrlError(unknown("command", word, [*actions, "stop", "place", "touch"]))
        except IrlError as refusal:
            self.status = ""  # so that the same refusal is shown again
            self.report(f"refused: {refusal}", WARN)
        finally:
            self.busy = False

    async def _start(self) -> str:
        if self._driver_state == HOLDING and self.options["operator"] != "hand":
            await self._call("teleop/start")
        return await self._call("recorder/start")

    async def _go(self) -> str:
        if not self.real and self._driver_state == HOLDING:
            await self._new_start("simulator/reset")
        return await self._call("policy/start")

    async def _finish(self, ending: str, next_start: str) -> str:
        taking_back = ending == "recorder/redo" and not self.recording
        answer = await self._call(ending)
        if not (self.real or self.trained):
            await self._new_start("simulator/back" if taking_back else next_start)
        return answer

    async def _new_start(self, service: str) -> None:
        await self.sleep(SETTLING)  # for the arm to come to rest
        await self._call(service)
        self._is_open = None
        await self.sleep(SETTLING)

    async def _call(self, service: str) -> str:
        caller = self._callers[service]
        if not await self.wait_until(caller.service_is_ready):
            raise IrlError(f"nothing offers {self.full_name(service)}")
        answer = caller.call_async(Trigger.Request())
        if not await self.wait_until(answer.done, patience=60):
            raise IrlError(f"{self.full_name(service)} does not answer")
        if not answer.result().success:
            raise IrlError(answer.result().message)
        return answer.result().message

    def _place(self, name: str, *numbers: str, touched: bool = False) -> str:
        if name not in self.task.objects:
            raise IrlError(unknown("object", name, self.task.objects))
        if self.trained and name not in {*self.task.untracked, *self.task.fixtures}:
            raise IrlError(f"{name} is tracked; to give its pose, start with --untracked {name}")
        if touched and (problem := self.joints.problem()):
            raise IrlError(problem)
        if touched:
            pose = touched_pose(self.task, self.robot, name, self.joints.arm)
        else:
            pose = typed_pose(self.task, name, numbers)
        if name not in self._poses:
            self._poses[name] = self.publisher(PoseStamped, self.task.pose_topic(name), LATCHED)
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.robot.base_frame)
        self._poses[name].publish(pose_message(header, pose))
        return "the centre of {} is at {:.3f}, {:.3f}, {:.3f}".format(name, *pose)

    def _on_recorder(self, status: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in status.values}
        self.kept, self.recording = int(values["kept"]), values["recording"] == "true"

    def _on_driver(self, state: String) -> None:
        self._driver_state = state.data

    def _on_health(self, health: DiagnosticArray) -> None:
        for status in health.status:
            if status.name == self.full_name(self._driver):
                idle = status.message.startswith(("disarmed", HOLDING))
                self.warning = status.message if status.level != OK or idle else ""


def main() -> None:
    run(OperatorNode)
