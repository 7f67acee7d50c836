"""What a step of policy_node costs, and whether the node keeps its rate and its memory.

Usage: latency.py RUN [MINUTES]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil
import rclpy
from recording import BIN
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from irl_nodes.nodes.base import LATCHED
from irl_nodes.nodes.lockstep import Lockstep, private_graph
from irl_nodes.nodes.outputs import command_topic
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.runs.folder import load_run

ECHO = """
import rclpy
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("echo")
publisher = node.create_publisher(JointState, "pong", 10)
node.create_subscription(JointState, "ping", publisher.publish, 10)
rclpy.spin(node)
"""


def round_trips(node, robot, pause, count):
    """A joint state to another process and back, with a `pause` (s) before each."""
    answers, times, names = [], [], robot.state_names
    publisher = node.create_publisher(JointState, "ping", 10)
    node.create_subscription(JointState, "pong", answers.append, 10)
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    with subprocess.Popen([sys.executable, "-c", ECHO]) as echo:
        while len(times) < count:
            time.sleep(pause)
            began = time.perf_counter()
            publisher.publish(JointState(name=names, position=[0.0] * len(names)))
            executor.spin_once(0.1)
            times += [time.perf_counter() - began] * bool(answers)
            answers.clear()
        echo.kill()
    executor.remove_node(node)
    node.destroy_node()
    return times


def steps(run, pause, count):
    """From the start of a tick in which the policy decides to its published command."""
    times = []

    class Timed(PolicyNode):
        def control(self):
            time.sleep(pause)
            self.began = time.perf_counter()
            super().control()

        def move(self, twist):
            super().move(twist)
            times.append(time.perf_counter() - self.began)

    with private_graph(run=run) as graph:
        session, deciding = Lockstep(graph), []
        policy = session.add(Timed)
        while len(deciding) < count:
            session.wait_until(policy.not_ready)
            policy.start()
            session.episode(lambda: policy.armed)
            deciding += times[::2]
            times.clear()
            session.sim.reset()
    return deciding


def endurance(node, run, robot, minutes):
    """Episode after episode in real time, between separate processes."""
    gaps, memory, state, last = [], [], [""], [None]

    def on_command(_):
        now = time.monotonic()
        gaps.extend([now - last[0]] if last[0] else [])
        last[0] = now

    def call(service):
        client = clients[service]
        client.wait_for_service()
        rclpy.spin_until_future_complete(node, answer := client.call_async(Trigger.Request()))
        return answer.result().success

    def wait(seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            rclpy.spin_once(node, timeout_sec=0.01)

    node.create_subscription(
        JointTrajectory, f"/sim/{command_topic(robot).lstrip('/')}", on_command, 100
    )
    node.create_subscription(
        String, "/sim/policy/state", lambda message: state.append(message.data), LATCHED
    )
    clients = {
        name: node.create_client(Trigger, f"/sim/{name}")
        for name in ("policy/start", "simulator/reset")
    }
    nodes = [
        subprocess.Popen([BIN / name, "--ros-args", "-p", f"run:={run}"], stderr=subprocess.DEVNULL)
        for name in ("sim_node", "policy_node")
    ]
    try:
        end, within = time.monotonic() + 60 * minutes, []
        while time.monotonic() < end:
            call("simulator/reset")
            wait(0.1)
            gaps.clear()
            last[0] = None
            if call("policy/start"):
                wait(0.5)
                while state[-1] == "running":
                    wait(0.1)
                within += gaps[:-1]  # the last message may be the hold
                memory.append(psutil.Process(nodes[1].pid).memory_info().rss / 1e6)
    finally:
        for process in nodes:
            process.terminate()
    print(
        f"{minutes:g} minutes, {len(memory)} episodes: {1 / np.mean(within):.2f} Hz, "
        f"99% within {np.quantile(within, 0.99) * 1e3:.0f} ms of the last, all within "
        f"{max(within) * 1e3:.0f} ms; memory {memory[1]:.1f} MB, then {memory[-1]:.1f} MB"
    )


if __name__ == "__main__":
    run, minutes = sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 10.0
    robot = load_run(Path(run)).robot
    rclpy.init()
    # After a pause, caches are cold and the other process is asleep, as they are on a robot.
    for how, pause, count in (("back to back", 0, 1000), ("at 20 Hz", 0.05, 100)):
        step = np.median(steps(run, pause, count))
        trip = np.median(round_trips(rclpy.create_node("benchmark"), robot, pause, count))
        print(
            f"{how}: policy step {step * 1e3:.2f} ms, bare round trip {trip * 1e3:.2f} ms",
            flush=True,
        )
    if minutes:
        endurance(rclpy.create_node("benchmark"), run, robot, minutes)
