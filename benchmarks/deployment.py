"""Success with sim_node and policy_node as processes of their own, beside that of `irl eval`.

Usage: deployment.py RUN [EPISODES [SPEED]]

Nothing is in step here: the simulator runs on a timer at SPEED times real time (default 4), so
every delay counts SPEED times as much as it would on a real arm. Both sides use the same starts.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from std_srvs.srv import Trigger

from irl_nodes.nodes.base import IrlNode
from irl_nodes.nodes.process import ros

BIN = Path(sys.executable).parent


class Umpire(IrlNode):
    NAME, PARAMETERS = "umpire", {}


def start(executable, **parameters):
    flags = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return subprocess.Popen([BIN / executable, "--ros-args", "--log-level", "warn", *flags])


def through_nodes(graph, episodes):
    umpire, said = graph.add(Umpire), []
    umpire.create_subscription(DiagnosticArray, "/diagnostics", lambda m: said.extend(m.status), 10)
    reset, go = (
        umpire.create_client(Trigger, name) for name in ("simulator/reset", "policy/start")
    )

    def call(client):
        client.wait_for_service()
        answer = client.call_async(Trigger.Request())
        while not answer.done():
            graph.spin()
        return answer.result().success

    def policy_says():
        return [status.message for status in said if status.name == "/sim/policy"]

    for _ in range(episodes):
        call(reset)
        time.sleep(0.1)  # for the new start to reach the policy
        graph.settle()
        said.clear()
        while not call(go):
            time.sleep(0.1)
        while "running" not in policy_says() or not policy_says()[-1].startswith("holding"):
            graph.spin()
        yield policy_says()[-1].endswith("succeeded")


def main(run, episodes="100", speed="4"):
    with tempfile.TemporaryDirectory() as starts, ros(real=False) as graph:
        command = [BIN / "irl", "eval", run, "--episodes", episodes, "--save", starts, "--json"]
        expected = json.loads(subprocess.check_output(command))["success_rate"]
        nodes = [
            start("sim_node", run=run, starts=starts, speed=speed),
            start("policy_node", run=run, use_sim_time=True),
        ]
        try:
            rate = sum(through_nodes(graph, int(episodes))) / int(episodes)
        finally:
            for node in nodes:
                node.terminate()
                node.wait()
    print(f"{run}: irl eval {expected:.0%}, over DDS {rate:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
