"""What every node has: parameters, names that keep simulation apart, services and its health."""

import time
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node, PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from std_srvs.srv import Trigger

from irl_nodes.runs.folder import Run, load_run
from irl_nodes.runs.preflight import require_same_scene
from irl_sim.errors import IrlError, unknown
from irl_sim.restaging import in_scene_of
from irl_sim.robot import Robot, load_robot
from irl_sim.task import Task, load_task

SIMULATION = "sim"
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ANYONE = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
# What `policy/state` and `teleop/state` say.
HOLDING, RUNNING, HOMING, TAKEN_OVER = "holding", "running", "homing", "taken over"
PATIENCE, POLL = 2.0, 0.02  # s

# Name to default and description.
Parameters = dict[str, tuple[Any, str]]
TASK_AND_ROBOT: Parameters = {
    "task": ("", "A built-in task's name, or a task file"),
    "robot": ("panda", "A built-in robot's name, or a robot profile"),
}
RUN: Parameters = {
    "run": ("", "A run folder, which brings its task and robot"),
    "robot": ("", "A built-in robot's name, or a robot profile; by default the run's, or panda"),
    "task": ("", "A built-in task's name, or a task file; by default the run's"),
    "untracked": ("", "Objects whose poses are given once, with commas between them, or all"),
}
REAL: Parameters = {"real": (False, "Use the real arm's topics instead of the simulator's")}


def seconds(stamp: Any) -> float:
    """A ROS time or duration message in seconds."""
    return stamp.sec + stamp.nanosec / 1e9


def type_name(kind: Any) -> str:
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


def import_message(name: str) -> Any:
    """The class of a message type, or None if it is not installed."""
    *package, kind = name.split("/")
    try:
        return getattr(import_module(".".join(package)), kind)
    except (ImportError, AttributeError, ValueError):
        return None


class IrlNode(Node):
    """Subclasses name themselves and their `PARAMETERS`, whose values arrive in `options`."""

    NAME: ClassVar[str]
    PARAMETERS: ClassVar[Parameters]

    def __init__(self, **node_options: Any) -> None:
        super().__init__(self.NAME, **node_options)
        self.options = {name: self._declare(name, *spec) for name, spec in self.PARAMETERS.items()}
        self.real: bool = self.options.get("real", False)
        if self.real and self._in_simulation():
            raise IrlError(f"real:=true does not go with the namespace {self.get_namespace()}")
        self.level, self.status = OK, "starting"
        self.steady: Callable[[], float] = time.monotonic  # what timeouts are measured by
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(1.0, self.publish_health)

    def required(self, name: str) -> str:
        if not self.options[name]:
            raise IrlError(f"set the parameter {name}: {self.PARAMETERS[name][1].lower()}")
        return self.options[name]

    @cached_property
    def trained(self) -> Run | None:
        return load_run(self.options["run"]) if self.options.get("run") else None

    def task_and_robot(self) -> tuple[Task, Robot]:
        """Those of the run, if there is one, unless others are named."""
        run = self.trained
        task = load_task(self.options["task"] or run.task if run else self.required("task"))
        if run and run.task.path and task.is_motion:  # all else of a motion is fitted to its path
            task = in_scene_of(run.task, task)
        if run:
            require_same_scene(run.task, task)
        untracked = self.listed("untracked")
        task = task.with_untracked(task.names if untracked == ["all"] else untracked)
        return task, load_robot(self.options["robot"] or (run.robot if run else "panda"))

    def listed(self, name: str) -> list[str]:
        return self.options.get(name, "").replace(",", " ").split()

    def scoped(self, name: str) -> str:
        """In simulation every name lies under `sim`, whatever the profile or the namespace say."""
        if self.real:
            return name
        return name.lstrip("/") if self._in_simulation() else f"{SIMULATION}/{name.lstrip('/')}"

    def full_name(self, name: str) -> str:
        try:
            return self.resolve_topic_name(self.scoped(name))
        except (RuntimeError, InvalidTopicNameException):
            raise IrlError(f"'{name}' is not a valid name for a topic") from None

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Any:
        quiet = PublisherEventCallbacks(use_default_callbacks=False)  # see `subscribe`
        return self.create_publisher(kind, self.scoped(topic), qos, event_callbacks=quiet)

    def listen(
        self,
        kind: Any,
        topic: str,
        callback: Callable[[Any], object],
        depth: int = 10,
        latched_too: bool = False,
    ) -> None:
        """Hear every kind of publisher; with `latched_too`, also what one said before we came."""
        anyone = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.subscribe(kind, topic, callback, anyone)
        if latched_too:
            history = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.subscribe(kind, topic, callback, history)

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any], object], qos: Any, raw: bool = False
    ) -> Any:
        # A plain publisher does not match a latched subscription, which is no cause to warn.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            kind, self.scoped(topic), callback, qos, event_callbacks=quiet, raw=raw
        )

    def offer(
        self,
        service: str,
        action: Callable[[], str],
        waiting_for: Callable[[], object] = lambda: None,
    ) -> None:
        """Serve a Trigger. The action returns its answer, or raises IrlError to refuse.

        It is put off for a moment while `waiting_for` names something, as during discovery.
        """

        async def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            await self.wait_until(lambda: not waiting_for())
            try:
                response.message, response.success = action(), True
            except (IrlError, OSError) as refusal:
                response.message, response.success = str(refusal), False
            return response

        # In a group of its own, or nothing else in the node would run while it waits.
        group = ReentrantCallbackGroup()
        self.create_service(Trigger, self.scoped(service), respond, callback_group=group)

    async def wait_until(self, condition: Callable[[], object], patience: float = PATIENCE) -> bool:
        deadline = time.monotonic() + patience
        while not condition() and time.monotonic() < deadline:
            await self.sleep(POLL)
        return bool(condition())

    async def sleep(self, seconds: float) -> None:
        woken = Future(executor=self.executor)
        timer = self.every(seconds, lambda: woken.done() or woken.set_result(None))
        await woken
        self.destroy_timer(timer)

    def every(self, seconds: float, callback: Callable[[], object]) -> Any:
        """A timer on the steady clock, which goes on when simulated time stands still."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def report(self, status: str, level: bytes = OK) -> str:
        """Log and publish a change of health."""
        if (level, status) != (self.level, self.status):
            self.level, self.status = level, status
            if level == OK:
                self.get_logger().info(status)
            else:
                self.get_logger().warning(status)
            self.publish_health()
        return status

    def work(self, spin: Callable[[], None], stopping: Callable[[], bool]) -> None:
        """The node's life as a program of its own."""
        while not stopping():
            spin()

    def _in_simulation(self) -> bool:
        return SIMULATION in self.get_namespace().split("/")

    def _declare(self, name: str, default: Any, description: str) -> Any:
        # Typed by hand, because ROS would refuse `out:=2024` or `minutes:=2` for their spelling.
        descriptor = ParameterDescriptor(
            description=description, read_only=True, dynamic_typing=True
        )
        value, kind = self.declare_parameter(name, default, descriptor).value, type(default)
        if kind is bool and not isinstance(value, bool):
            raise IrlError(unknown(f"value of {name}", str(value), ["true", "false"]))
        if kind is not str and not (isinstance(value, int | kind) and value >= 0):
            raise IrlError(
                f"the parameter {name} must be a non-negative {kind.__name__}: {value!r}"
            )
        return kind(value)

    def publish_health(self) -> None:
        name = f"{self.get_namespace().rstrip('/')}/{self.get_name()}"
        message = DiagnosticArray(
            status=[DiagnosticStatus(level=self.level, name=name, message=self.status)]
        )
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
