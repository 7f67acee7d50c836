"""Start and stop ROS in this process, for one node or for several."""

import os
import sys
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from irl_nodes.interrupt import stop_requests
from irl_nodes.nodes.base import SIMULATION, IrlNode
from irl_sim.errors import IrlError

AnyNode = TypeVar("AnyNode", bound=IrlNode)


def confine_discovery(environment: MutableMapping[str, str]) -> None:
    """Keep DDS on this computer, unless the user has chosen otherwise."""
    distribution = environment.get("ROS_DISTRO")
    key, local, stock = (
        ("ROS_LOCALHOST_ONLY", "1", "0")
        if distribution == "humble"
        else ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST", "SUBNET")
    )
    # Sourcing ROS exports the stock value, so there it says nothing about the user's wish.
    unchosen = key not in environment or (distribution and environment[key] == stock)
    if unchosen and not environment.get("IRL_KEEP_DISCOVERY"):
        environment[key] = local


class Graph:
    """Nodes that share this process and one thread. They talk over DDS like any others."""

    def __init__(self, context: rclpy.Context, namespace: str, shared: dict[str, Any]) -> None:
        self._context, self._namespace, self._shared = context, namespace, shared
        self._executor = SingleThreadedExecutor(context=context)

    def add(self, kind: type[AnyNode], **parameters: Any) -> AnyNode:
        known = {*kind.PARAMETERS, "use_sim_time"}
        values = {key: value for key, value in self._shared.items() if key in known} | parameters
        node = kind(
            context=self._context,
            namespace=self._namespace,
            parameter_overrides=[Parameter(key, value=value) for key, value in values.items()],
        )
        self._executor.add_node(node)
        return node

    def spin(self) -> None:
        """Handle one event, waiting briefly for it."""
        self._executor.spin_once(timeout_sec=0.1)

    def settle(self) -> None:
        """Handle events until none is waiting."""
        busy = True
        while busy:
            busy = False
            # The executor times out after each pass over what was ready, busy or not.
            with suppress(TimeoutException):
                while True:
                    handler, _, _ = self._executor.wait_for_ready_callbacks(timeout_sec=0)
                    handler()
                    handler.result()
                    busy = True

    def close(self) -> None:
        with ExitStack() as nodes:
            nodes.callback(self._executor.shutdown)
            for node in self._executor.get_nodes():
                nodes.callback(node.destroy_node)


@contextmanager
def ros(
    real: bool, arguments: Sequence[str] = (), namespace: str = SIMULATION, **shared: Any
) -> Iterator[Graph]:
    """`shared` parameters go to every node that has them. `namespace` is for simulation only."""
    if not real:
        confine_discovery(os.environ)
    with _context(arguments) as context:
        graph = Graph(
            context, "" if real else namespace, shared | {"real": True} if real else shared
        )
        try:
            yield graph
        finally:
            graph.close()


def run(kind: type[IrlNode]) -> None:
    """The `main` of a node's executable."""
    try:
        with stop_requests() as stop, ros(_asks_for_real(kind), sys.argv) as graph:
            graph.add(kind).work(graph.spin, stop.is_set)
    except IrlError as error:
        sys.exit(f"error: {error}")


def _asks_for_real(kind: type[IrlNode]) -> bool:
    """Discovery is fixed before a node exists, yet only a node can read parameter files."""
    if "real" not in kind.PARAMETERS:
        return False
    before = dict(os.environ)
    confine_discovery(os.environ)
    with _context(sys.argv) as context:
        probe = Node(
            kind.NAME, context=context, enable_rosout=False, start_parameter_services=False,
            automatically_declare_parameters_from_overrides=True,
        )  # fmt: skip
        real = probe.get_parameter_or("real").value is True
        probe.destroy_node()
    for key in os.environ.keys() - before.keys():
        del os.environ[key]
    os.environ.update(before.items() - os.environ.items())
    return real


@contextmanager
def _context(arguments: Sequence[str]) -> Iterator[rclpy.Context]:
    context = rclpy.Context()
    try:
        rclpy.init(
            args=list(arguments), context=context, signal_handler_options=SignalHandlerOptions.NO
        )
    except RuntimeError as error:
        raise IrlError(f"ROS cannot start: {error}") from None
    try:
        yield context
    finally:
        context.try_shutdown()
