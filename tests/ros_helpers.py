import os
import signal
import subprocess
import time
from contextlib import contextmanager

import rclpy
from helpers import BIN
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import Trigger


class Probe:
    """A user's own node. Ours can run in its executor too, which spares starting processes."""

    def __init__(self, context):
        self.node = rclpy.create_node("probe", context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)

    def add(self, kind, **parameters):
        overrides = [Parameter(key, value=value) for key, value in parameters.items()]
        added = kind(context=self.node.context, parameter_overrides=overrides)
        self.executor.add_node(added)
        return added

    def other(self, name):
        added = rclpy.create_node(name, context=self.node.context)
        self.executor.add_node(added)
        return added

    def repeat(self, topic, message, period=0.02):
        publisher = self.node.create_publisher(type(message), topic, 10)
        return self.node.create_timer(period, lambda: publisher.publish(message))

    def collect(self, kind, topic):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos_profile_sensor_data)
        return messages

    def until(self, condition, timeout=60):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.executor.spin_once(timeout_sec=0.02)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        self.until(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def insist(self, service):
        """Call until it is no longer refused, as while discovery is under way."""
        self.until(lambda: self.call(service).success)


@contextmanager
def probing():
    context = rclpy.Context()
    rclpy.init(context=context)
    probe = Probe(context)
    try:
        yield probe
    finally:
        for added in probe.executor.get_nodes()[::-1]:
            added.destroy_node()
        context.shutdown()


def node_command(executable, *extra, **parameters):
    flags = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [BIN / executable, "--ros-args", *flags, *extra]


@contextmanager
def running(command):
    """A program that must end cleanly on Ctrl-C."""
    with subprocess.Popen(command, start_new_session=True, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def node(executable, *extra, **parameters):
    return running(node_command(executable, *extra, **parameters))
