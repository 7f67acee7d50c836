"""Programs that drive the simulator through the nodes, as fast as the messages are handled."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from std_msgs.msg import Float64

from irl_nodes.nodes.base import SIMULATION, TASK_AND_ROBOT, IrlNode
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.nodes.process import AnyNode, Graph, ros
from irl_nodes.nodes.recorder import RecorderNode
from irl_nodes.nodes.sensors import Sensors
from irl_nodes.nodes.sim import SimNode
from irl_nodes.nodes.teleop import TeleopNode
from irl_sim.errors import IrlError
from irl_sim.operators import MANNERS, Operator
from irl_sim.perception import Perception
from irl_sim.state import CONTROL_PERIOD, STEP, Reading, State
from irl_sim.success import succeeded

DISCOVERY_TIMEOUT = 10.0  # s
MOST_FAILED_ATTEMPTS = 5


class ScriptedNode(IrlNode):
    """Plays a scripted operator on the teleoperation topics."""

    NAME = "scripted"
    PARAMETERS = TASK_AND_ROBOT

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self.sensors = Sensors(self, *self.task_and_robot())
        self._twist = self.publisher(TwistStamped, "teleop/twist")
        self._gripper = self.publisher(Float64, "teleop/gripper")

    def send(self, twist: np.ndarray, is_open: bool) -> None:
        message = TwistStamped()
        message.twist.linear.x, message.twist.linear.y, message.twist.linear.z = twist[:3].tolist()
        message.twist.angular.z = float(twist[5])
        self._twist.publish(message)
        self._gripper.publish(Float64(data=float(is_open)))


class Lockstep:
    """A simulator that takes its next step only when every node has answered the last."""

    def __init__(self, graph: Graph, harsh: bool = False, **parameters: Any) -> None:
        self.graph, rate = graph, 60.0 if harsh else 1 / CONTROL_PERIOD
        self._ticks = round(STEP * rate)
        self.sim = graph.add(SimNode, speed=0.0, rate=rate, harsh=harsh, **parameters)

    def add(self, kind: type[AnyNode], **parameters: Any) -> AnyNode:
        """A node whose timeouts run on simulated time, as a busy computer delays nothing here."""
        node = self.graph.add(kind, **parameters)
        node.steady = lambda: self.sim.now
        return node

    def wait_until(self, problem: Callable[[], object]) -> None:
        """Spin, with the simulator standing still, until there is no `problem`."""
        deadline = time.monotonic() + DISCOVERY_TIMEOUT
        while True:
            self.sim.publish()
            self.graph.settle()
            if not problem():
                return
            if time.monotonic() > deadline:
                raise IrlError(f"the nodes cannot reach each other: {problem()}")
            time.sleep(0.01)

    def episode(self, goes_on: Callable[[], bool]) -> State:
        """What truly happened, one `STEP` apart, until `goes_on` says no."""
        readings = [self.sim.reading]
        while goes_on():
            for _ in range(self._ticks):
                self.sim.advance()
                self.graph.settle()
            readings.append(self.sim.reading)
        return Perception(self.sim.task, self.sim.robot, ()).episode(Reading.stack(readings))


@contextmanager
def private_graph(**shared: Any) -> Iterator[Graph]:
    """Names of its own, so that another simulation on this computer cannot mix into this one."""
    arguments = ["--ros-args", "--log-level", "warn", "--remap", "/clock:=clock"]
    namespace = f"{SIMULATION}/process_{os.getpid()}"
    with ros(False, arguments, namespace, use_sim_time=True, **shared) as graph:
        yield graph


def record_program(
    task: str,
    robot: str,
    out: Path,
    manner: str,
    episodes: int,
    seed: int,
    say: Callable[[str], None],
    style: str | None = None,
) -> list[Path]:
    """Record a scripted operator. As a person would, it discards a failed attempt and goes on."""
    with private_graph(task=task, robot=robot) as graph:
        session = Lockstep(graph, seed=seed)
        sim, random = session.sim, np.random.default_rng(seed)
        teleop, hands = session.add(TeleopNode), session.add(ScriptedNode)
        operator = Operator(sim.task, sim.robot, MANNERS[manner], random, style)
        recorder = session.add(RecorderNode, out=str(out))

        def operating() -> bool:
            if command := operator.command(hands.sensors.state()):
                hands.send(*command)
                graph.settle()
            return command is not None

        failures = 0
        teleop.stop()
        while len(recorder.kept) < episodes:
            session.wait_until(
                lambda: hands.sensors.problem() or teleop.not_ready() or recorder.problem()
            )
            hands.sensors.restart()
            teleop.start()
            recorder.start()
            try:
                done = succeeded(sim.task, session.episode(operating))
            except BaseException:
                recorder.discard()
                raise
            failures = 0 if done else failures + 1
            say(recorder.stop() if done else f"{recorder.discard()}: the attempt failed")
            if failures == MOST_FAILED_ATTEMPTS:
                raise IrlError(f"the {manner} operator keeps failing at {sim.task.name}")
            teleop.stop()
            graph.settle()
            sim.reset()
            operator = Operator(sim.task, sim.robot, MANNERS[manner], random, style)
        return recorder.kept


def deploy_episodes(
    run: Path, episodes: int, seed: int, harsh: bool = False, **scene: str
) -> Iterator[State]:
    """Let policy_node drive sim_node. `scene` may hold their `robot`, `task` and `untracked`."""
    with private_graph(run=str(run), **scene) as graph:
        session = Lockstep(graph, harsh, seed=seed)
        policy = session.add(PolicyNode)
        for _ in range(episodes):
            session.wait_until(policy.not_ready)
            policy.start()
            yield session.episode(lambda: policy.armed)
            session.sim.reset()
