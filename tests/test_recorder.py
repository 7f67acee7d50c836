"""The recorder loses nothing."""

import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import PANDA
from mock_arm import MockArm
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_helpers import node_command
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import CameraInfo, Image, JointState

from irl_nodes.demos.inspection import inspect
from irl_nodes.demos.loading import review
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.writer import INTERRUPTED, EpisodeWriter, recover
from irl_nodes.nodes.recorder import RecorderNode
from irl_sim.task import load_task

# Keeps an episode of 40 messages after another, and says so after each.
WRITER = """
import sys
from pathlib import Path
from irl_nodes.demos.writer import EpisodeWriter
print(flush=True)
while True:
    writer = EpisodeWriter(Path(sys.argv[1]))
    for k in range(40):
        writer.write("data", "std_msgs/msg/String", k, b"\\0\\1\\0\\0\\1\\0\\0\\0\\0" + bytes(3000))
        k % 4 or writer.commit()
    print(writer.keep().name, flush=True)
"""


@pytest.fixture
def arm(probe):
    return MockArm(probe.other("driver"), PANDA, {"goal": [0.5, 0, 0.2]})


def counts(bag):
    """By topic, as rosbags reads the folder."""
    with AnyReader([bag]) as reader:
        topics = [link.topic for link, _, _ in reader.messages()]
    return {topic: topics.count(topic) for topic in topics}


def test_twenty_kills_at_random_moments_lose_no_finished_episode(tmp_path):
    finished = []
    for delay in np.random.default_rng(0).uniform(0.02, 0.15, (10, 2)):
        command = [sys.executable, "-c", WRITER, tmp_path]
        writers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in delay]
        for writer, seconds in zip(writers, delay, strict=True):
            writer.stdout.readline()
            time.sleep(seconds)
            recover(tmp_path)  # beside live writers
            writer.kill()
            finished += writer.communicate()[0].split()
            assert writer.returncode == -signal.SIGKILL
    recover(tmp_path)
    assert len(set(finished)) == len(finished) > 0
    for bag in tmp_path.iterdir():
        interrupted = INTERRUPTED in (bag / "metadata.yaml").read_text()
        assert not (interrupted and bag.name in finished)
        assert counts(bag)["/data"] == 40 or interrupted
    assert set(finished) <= {bag.name for bag in tmp_path.iterdir()}


def test_recovery_leaves_a_live_episode_and_other_peoples_folders_alone(tmp_path):
    (tmp_path / ".recording_mine").mkdir()
    writer = EpisodeWriter(tmp_path)
    writer.write("data", "std_msgs/msg/Empty", 1, b"\0\1\0\0\0")
    writer.commit()
    assert recover(tmp_path) == []
    assert counts(writer.keep()) == {"/data": 1}
    assert (tmp_path / ".recording_mine").is_dir()


def test_after_a_kill_inspect_recovers_the_open_episode_and_training_leaves_it_out(
    probe, arm, tmp_path
):
    with subprocess.Popen(
        node_command("recorder_node", task="reach", out=tmp_path, real=True)
    ) as recorder:
        try:
            probe.insist("recorder/start")
            probe.wait(0.6)
            assert probe.call("recorder/stop").success
            assert probe.call("recorder/start").success
            probe.wait(1.5)
            assert len(inspect([tmp_path], None, None).episodes) == 1
            probe.wait(1.2)
        finally:
            recorder.kill()
            killed = time.time()
    found = inspect([tmp_path], None, None)
    assert [episode.interrupted for episode in found.episodes] == [False, True]
    assert "Recovered" in found.notes[0]
    recording = read_bag(tmp_path / "episode_001", load_task("reach"), PANDA)
    assert killed - recording.times[-1] < 1
    assert "interrupted" in review([("bag", recording)], load_task("reach"), PANDA).left_out["bag"]


def test_a_full_disk_keeps_what_there_is_and_the_recorder_goes_on(probe, arm, tmp_path):
    camera = probe.repeat("image", Image(data=bytes(20_000)))
    command = node_command("recorder_node", task="reach", out=tmp_path, real=True, topics="image")
    with subprocess.Popen(command) as recorder:
        try:
            probe.insist("recorder/start")
            # No file may grow beyond this, which SQLite meets as it meets a full disk.
            resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))
            probe.until((tmp_path / "episode_000").exists)
            assert "cannot write" in probe.call("recorder/stop").message
            assert probe.call("recorder/start").success
            probe.wait(0.1)
            assert probe.call("recorder/stop").success
        finally:
            camera.cancel()
            recorder.kill()
    assert INTERRUPTED in read_bag(tmp_path / "episode_000").marks
    assert counts(tmp_path / "episode_000")["/image"] > 20
    assert INTERRUPTED not in read_bag(tmp_path / "episode_001").marks


def test_extra_topics_are_recorded_whole_whatever_their_qos(probe, arm, tmp_path):
    topics = "camera/image,camera/info,wrist"
    recorder = probe.add(RecorderNode, task="reach", out=str(tmp_path), real=True, topics=topics)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    probe.node.create_publisher(CameraInfo, "camera/info", latched).publish(CameraInfo(width=640))
    lossy = probe.node.create_publisher(JointState, "wrist", qos_profile_sensor_data)
    probe.node.create_timer(0.02, lambda: lossy.publish(JointState()))
    assert probe.call("recorder/start").message == "nothing is arriving on /camera/image"
    camera, sent = probe.node.create_publisher(Image, "camera/image", 100), []

    def shoot():
        sent.append(Image(width=len(sent), data=bytes([len(sent) % 256]) * 100_000))
        camera.publish(sent[-1])

    shooting = probe.node.create_timer(0.03, shoot)
    assert probe.call("recorder/start").success
    first = len(sent)
    probe.until(lambda: len(sent) > first + 15)
    shooting.cancel()
    probe.wait(0.2)
    assert probe.call("recorder/stop").success
    with AnyReader(recorder.kept) as reader:
        links = reader.topics["/camera/image"].connections
        images = [reader.deserialize(raw, link.msgtype) for link, _, raw in reader.messages(links)]
    assert images[0].width <= first
    assert [image.data.tobytes() for image in images] == [
        bytes(one.data) for one in sent[images[0].width :]
    ]
    assert counts(recorder.kept[0])["/camera/info"] == 1
    assert counts(recorder.kept[0])["/wrist"] > 5


def test_redo_takes_the_last_episode_back_without_deleting_it(probe, arm, tmp_path):
    probe.add(RecorderNode, task="reach", out=str(tmp_path), real=True)
    answers = []
    for service in ("start", "stop", "start", "redo", "start", "stop", "redo", "start", "stop"):
        answers.append(probe.call(f"recorder/{service}").message.rsplit("; ")[-1])
        probe.wait(0.1)
    assert [int(answer[0]) for answer in answers] == [0, 1, 1, 1, 1, 2, 1, 1, 2]
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        ".withdrawn",
        "episode_000",
        "episode_001",
    ]
    assert read_bag(*(tmp_path / ".withdrawn").iterdir()).messages


def test_what_is_still_queued_at_the_stop_belongs_to_the_episode(probe, arm, tmp_path):
    recorder = probe.add(RecorderNode, task="reach", out=str(tmp_path), real=True, topics="wrist")
    wrist = probe.node.create_publisher(JointState, "wrist", 200)
    greeting = probe.node.create_timer(0.02, lambda: wrist.publish(JointState()))
    probe.insist("recorder/start")
    greeting.cancel()
    for _ in range(100):
        wrist.publish(JointState(name=["late"]))
    recorder.stop()
    assert counts(recorder.kept[0])["/wrist"] >= 100
