"""Sessions in real time, steered from the terminal or through the nodes' services."""

import select
import sys
from collections.abc import Callable
from pathlib import Path

from irl_nodes.interrupt import stop_requests
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.nodes.process import Graph, ros
from irl_nodes.nodes.recorder import RecorderNode
from irl_nodes.nodes.sim import SimNode
from irl_nodes.nodes.teleop import TeleopNode
from irl_sim.errors import IrlError

Say = Callable[[str], None]


def record_person(
    task: str,
    robot: str,
    out: Path,
    real: bool,
    teleoperated: bool,
    episodes: int,
    seed: int,
    say: Say,
) -> None:
    with ros(real, task=task, robot=robot) as graph:
        sim = None if real else graph.add(SimNode, seed=seed)
        teleop = graph.add(TeleopNode) if teleoperated else None
        recorder = graph.add(RecorderNode, out=str(out))

        def on_line(line: str) -> None:
            if recorder.recording:
                recorder.discard() if line == "d" else recorder.stop()
                say(f"{len(recorder.kept)} of {episodes} episodes kept.")
                if sim:
                    sim.reset()
            else:
                if teleop and not teleop.armed:
                    teleop.start()
                recorder.start()

        say("Enter starts an episode and keeps it; d and Enter discards it; Ctrl-C ends.")
        _converse(graph, on_line, say, lambda: len(recorder.kept) >= episodes)


def deploy_live(run: Path, robot: str, real: bool, seed: int, say: Say) -> None:
    with ros(real, run=str(run), robot=robot) as graph:
        sim = None if real else graph.add(SimNode, seed=seed)
        policy = graph.add(PolicyNode)

        def on_line(line: str) -> None:
            if policy.armed:
                policy.stop()
            elif line == "go":
                if sim:
                    sim.reset()
                    graph.settle()
                policy.start()

        # A word to start, so that a late or doubled Enter that was meant to stop cannot.
        say("Type go and Enter to run an episode; Enter stops it; Ctrl-C ends.")
        _converse(graph, on_line, say, lambda: False)


def _converse(graph: Graph, on_line: Say, say: Say, finished: Callable[[], bool]) -> None:
    attended = sys.stdin.isatty()
    with stop_requests() as stop:
        while not (stop.is_set() or finished()):
            graph.spin()
            if attended and select.select([sys.stdin], [], [], 0)[0]:
                if not (line := sys.stdin.readline()):
                    return
                try:
                    on_line(line.strip())
                except IrlError as refusal:
                    say(f"Refused: {refusal}.")
