"""The recorder and the reader under load. It needs 5 GB of disk.

Usage: recording.py [load] [kills] [reading]
"""

import os
import subprocess
import sys
import tempfile
import time
from array import array
from contextlib import contextmanager
from pathlib import Path

import psutil

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import numpy as np
import rclpy
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import Trigger

from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.storage import JOINT_STATE, typestore
from irl_nodes.demos.writer import INTERRUPTED, recover
from irl_sim.robot import load_robot

BIN, NAMES, VGA = Path(sys.executable).parent, load_robot("panda").state_names, 640 * 480 * 3
MEASURED = """
import atexit
from irl_nodes.cli import main
atexit.register(lambda: print(*(line for line in open("/proc/self/status") if "HWM" in line)))
main()
"""


class Source:
    """Joint states at 1 kHz and, if wanted, pictures at 30 Hz. Each carries its number."""

    def __init__(self, camera):
        self.node, self._camera, self._began = rclpy.create_node("source"), camera, time.monotonic()
        self._joints = self.node.create_publisher(JointState, "sim/joint_states", 1000)
        self._images = self.node.create_publisher(Image, "sim/image", 30)
        self._image = Image(
            height=480, width=640, encoding="rgb8", data=array("B", os.urandom(VGA))
        )
        self.states = self.images = 0

    def run(self, until):
        while not until():
            elapsed = time.monotonic() - self._began
            while self.states < elapsed * 1000:
                message = JointState(name=NAMES, position=[float(self.states)] * len(NAMES))
                message.header.stamp = self.node.get_clock().now().to_msg()
                self._joints.publish(message)
                self.states += 1
            if self._camera and self.images < elapsed * 30:
                self._image.step, self.images = self.images, self.images + 1
                self._images.publish(self._image)
            rclpy.spin_once(self.node, timeout_sec=0.0005)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.run(lambda: time.monotonic() > end)

    def call(self, name, deadline=float("inf")):
        """Whether it was answered with success before the deadline."""
        client = self.node.create_client(Trigger, f"sim/recorder/{name}")
        self.run(client.service_is_ready)
        answer, deadline = (
            client.call_async(Trigger.Request()),
            min(deadline, time.monotonic() + 20),
        )
        self.run(lambda: answer.done() or time.monotonic() > deadline)
        self.node.destroy_client(client)
        return answer.done() and answer.result().success


@contextmanager
def recorder(folder, topics="''"):
    flags = ["task:=motion", f"out:={folder}", f"topics:={topics}"]
    command = [
        BIN / "recorder_node",
        "--ros-args",
        *(word for flag in flags for word in ("-p", flag)),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while "ready to record" not in process.stderr.readline():
                pass
            yield process
        finally:
            process.kill()


def kills(folder):
    source, random, finished, lost_seconds = Source(camera=False), np.random.default_rng(0), 0, []
    for _ in range(20):
        with recorder(folder):
            while not source.call("start", time.monotonic() + 3):
                source.call("discard", time.monotonic() + 1)
            doom = time.monotonic() + random.uniform(0.3, 2.0)
            while time.monotonic() < doom:
                source.wait(min(random.uniform(0.2, 1.0), doom - time.monotonic()))
                finished += time.monotonic() < doom and source.call("stop", doom)
                time.monotonic() < doom and source.call("start", doom)
            sent = source.states
        for bag in recover(folder):
            lost_seconds.append((sent - read_bag(bag).joints[NAMES[0]].values[-1]) / 1000)
    recordings = [read_bag(bag) for bag in find_bags([folder])]
    whole = [one.joints[NAMES[0]].values for one in recordings if INTERRUPTED not in one.marks]
    gapless = sum((np.diff(numbers) == 1).all() for numbers in whole)
    print(
        f"20 kills: {finished} episodes were reported as saved, and {gapless} of {len(whole)} on "
        f"disk are whole; {len(lost_seconds)} were recovered, "
        f"short by at most {max(lost_seconds):.2f} s"
    )


def load(folder):
    source, memory = Source(camera=True), []
    with recorder(folder, "image") as process:
        while not source.call("start"):
            pass
        first = source.states, source.images
        for _ in range(6):
            source.wait(10)
            memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e6))
        last = source.states, source.images
        source.wait(0.2)
        assert source.call("stop")
    with AnyReader([folder / "episode_000"]) as reader:
        links = reader.topics["/image"].connections
        images = [
            reader.deserialize(raw, link.msgtype).step for link, _, raw in reader.messages(links)
        ]
    states = read_bag(folder / "episode_000").joints[NAMES[0]].values
    for what, numbers, begin, end in zip(
        ("joint states", "images"), (states, images), first, last, strict=True
    ):
        print(f"{what}: {len(set(range(begin, end)) - set(numbers))} of {end - begin} dropped")
    print(f"the recorder's memory every 10 s, in MB: {memory}")


def reading(folder):
    types, pixels = typestore().types, np.frombuffer(os.urandom(VGA), np.uint8)
    for storage in StoragePlugin:
        with Writer(bag := folder / storage.name, version=9, storage_plugin=storage) as writer:
            kinds = {"/joint_states": JOINT_STATE, "/image": "sensor_msgs/msg/Image"}
            joints, images = (
                writer.add_connection(*one, typestore=typestore()) for one in kinds.items()
            )
            for tick in range(73_000):
                header = types["std_msgs/msg/Header"](
                    types["builtin_interfaces/msg/Time"](*divmod(tick * 10**6, 10**9)), ""
                )
                messages = [(joints, (NAMES, np.full(8, tick / 1e5), np.empty(0), np.empty(0)))]
                messages += [(images, (480, 640, "rgb8", 0, 1920, pixels))] * (tick % 33 == 0)
                for link, fields in messages:
                    writer.write(
                        link,
                        tick * 10**6,
                        typestore().serialize_cdr(
                            types[link.msgtype](header, *fields), link.msgtype
                        ),
                    )
        began = time.monotonic()
        with AnyReader([bag]) as reader:
            for link, _, raw in reader.messages(reader.topics["/joint_states"].connections):
                reader.deserialize(raw, link.msgtype)
        bare, began = time.monotonic() - began, time.monotonic()
        read_bag(bag)
        ours = time.monotonic() - began
        text = subprocess.run(
            [sys.executable, "-c", MEASURED, "inspect", bag], capture_output=True, text=True
        ).stdout
        size = sum(file.stat().st_size for file in bag.iterdir()) / 1e9
        print(
            f"{storage.name}, {size:.1f} GB: "
            f"irl inspect peaks at {int(text.split()[-2]) / 1000:.0f} MB; "
            f"reading takes {ours:.1f} s, and a bare rosbags loop {bare:.1f} s"
        )
        for file in bag.iterdir():
            file.unlink()


if __name__ == "__main__":
    rclpy.init()
    for benchmark in (load, kills, reading):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(Path(scratch))
