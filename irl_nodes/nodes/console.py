"""Sessions in real time, with a person at the controls."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from irl_nodes.interrupt import stop_requests
from irl_nodes.nodes.operator import OperatorNode
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.nodes.process import Graph, ros
from irl_nodes.nodes.recorder import RecorderNode
from irl_nodes.nodes.sim import SimNode
from irl_nodes.nodes.teleop import TeleopNode


def record_person(real: bool, episodes: int, **parameters: Any) -> list[Path]:
    """Each of the `parameters` goes to the nodes that have it."""
    with ros(real, **parameters) as graph:
        if not real:
            graph.add(SimNode)
        if parameters["operator"] != "hand":
            graph.add(TeleopNode)
        recorder = graph.add(RecorderNode)
        _attend(graph, lambda: len(recorder.kept) >= episodes)
    return recorder.kept


def deploy_live(real: bool, **parameters: Any) -> None:
    """With the parameter `out`, corrections are recorded."""
    with ros(real, **parameters) as graph:
        if not real:
            graph.add(SimNode)
        graph.add(PolicyNode)
        if parameters["out"]:
            graph.add(RecorderNode)
        _attend(graph, lambda: False)


def _attend(graph: Graph, finished: Callable[[], bool]) -> None:
    with stop_requests() as stop:
        operator = graph.add(OperatorNode)
        while not (stop.is_set() or operator.abandoned or finished()):
            graph.spin()
        graph.settle()  # the last answer may be on its way
