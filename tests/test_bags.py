"""Anyone's bags: each oddity reads like a clean bag, or gets a message that names the cause."""

import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bag_helpers import (
    TYPES,
    edit_metadata,
    is_joints,
    messages_of,
    pose_of,
    stamped,
    transform,
    write,
    write_ros1,
)
from helpers import PANDA, edited, perform
from rosbags.rosbag2 import CompressionMode, StoragePlugin
from scipy.spatial.transform import Rotation

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.rollouts import write_episode
from irl_sim.errors import IrlError
from irl_sim.task import load_task

STACK, SQLITE, SECOND = load_task("stack"), StoragePlugin.SQLITE3, 10**9
# Where the camera and the robot's base are in the frame `world`.
CAMERA = np.array([1.0, 0.3, 0.9]), Rotation.from_euler("xyz", [2.5, 0.1, 1.0])
BASE = np.array([0.2, -0.1, 0.7]), Rotation.from_euler("z", np.pi)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_episode(tmp_path_factory.mktemp("clean"), STACK, PANDA, perform("stack", 0))


def assert_reads_like(clean, odd, task=STACK, tolerance=1e-4):
    (expected,) = load_demonstrations([clean], STACK, PANDA).usable.values()
    (read,) = load_demonstrations([odd], task, PANDA).usable.values()
    assert read.episode.observations == pytest.approx(expected.episode.observations, abs=tolerance)
    assert read.episode.actions == pytest.approx(expected.episode.actions, abs=tolerance)


def part(message, which):
    return replace(message, name=message.name[which], position=message.position[which])


def shuffled(topic, time, message):
    if is_joints(message):
        order = np.random.default_rng(time).permutation(9)
        names = [message.name[k] for k in order]
        message = replace(message, name=names, position=message.position[order])
    yield topic, time, message


def fingers_on(other_topic, clock=0):
    def oddity(topic, time, message):
        if is_joints(message):
            yield other_topic, time, stamped(part(message, slice(7, 9)), time + clock)
            message = part(message, slice(7))
        yield topic, time, message

    return oddity


def namespaced_with_commands(topic, time, message):
    yield f"/cell{topic}", time, message
    if is_joints(message):
        yield "/commands", time, replace(message, position=message.position + 1)


def nan_velocity(topic, time, message):
    yield (
        topic,
        time,
        replace(message, velocity=np.full(9, np.nan)) if is_joints(message) else message,
    )


def doubled_with_nan(topic, time, message):
    if is_joints(message):
        yield topic, time, replace(message, position=message.position * np.nan)
    yield from [(topic, time, message)] * 2


def unstamped(topic, time, message):
    yield topic, time, stamped(message, 0)


def written_afterwards(topic, time, message):
    yield topic, 1_700_000_000 * SECOND + time // 10**4, message


def in_bursts(topic, time, message):
    yield topic, (time // SECOND + 1) * SECOND + time % SECOND // 10**4, message


def stamps_jump_back(topic, time, message):
    yield topic, time, stamped(message, time + 50 * SECOND * (time < 3 * SECOND))


def stamps_jump_forward(topic, time, message):
    yield topic, time, stamped(message, time + 20 * SECOND * (time > 3 * SECOND))


def both_clocks_restart(topic, time, message):
    shifted = time + 2 * SECOND * (time < 3 * SECOND)
    yield topic, shifted, stamped(message, shifted)


def first_stamp_unset(topic, time, message):
    yield topic, time, stamped(message, (1_700_000_000 * SECOND + time) * (time > SECOND // 10))


def a_stray_stamp(topic, time, message):
    yield topic, time, message
    if time == 4 * SECOND and is_joints(message):
        yield topic, time, stamped(replace(message, position=message.position + 1), SECOND + 5)


def stamps_freeze(topic, time, message):
    yield topic, time, stamped(message, min(time, 2 * SECOND))


def seen_by_camera(message):
    position, rotation = pose_of(message)
    in_world = BASE[0] + BASE[1].apply(position), BASE[1] * rotation
    return CAMERA[1].inv().apply(in_world[0] - CAMERA[0]), CAMERA[1].inv() * in_world[1]


def calibration(time, message):
    if time == SECOND // 10 and is_joints(message):
        header = stamped(message, 0).header
        yield "/tf_static", time, transform(header, "world", "camera", *CAMERA)
        yield "/tf_static", time, transform(header, "world", "panda_link0", *BASE)


def in_camera_frame(topic, time, message):
    yield from calibration(time, message)
    if not is_joints(message):
        position, rotation = seen_by_camera(message)
        pose = TYPES["geometry_msgs/msg/Pose"](
            TYPES["geometry_msgs/msg/Point"](*position),
            TYPES["geometry_msgs/msg/Quaternion"](*rotation.as_quat()),
        )
        message = replace(message, header=replace(message.header, frame_id="camera"), pose=pose)
    yield topic, time, message


def in_tf(topic, time, message, prefix=""):
    yield from calibration(time, message)
    if not is_joints(message):
        frame = prefix + topic.split("/")[2]
        topic, message = "/tf", transform(message.header, "camera", frame, *seen_by_camera(message))
    yield topic, time, message


def beside_a_marker(topic, time, message):
    """Each object is at a fixed place on a marker's frame, which is what moves."""
    yield from in_tf(topic, time, message, prefix="marker_")
    if time == SECOND // 10 and not is_joints(message):
        name = topic.split("/")[2]
        yield (
            "/tf_static",
            time,
            transform(message.header, f"marker_{name}", name, [0, 0, 0], Rotation.identity()),
        )


def from_motion_capture(topic, time, message):
    yield topic.replace("/objects", "/vrpn_mocap"), time, message


def changed(clean, oddity):
    return [odd for one in messages_of(clean) for odd in oddity(*one)]


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize(
    "oddity",
    [
        shuffled, fingers_on("/joint_states"), fingers_on("/hand/joint_states"),
        fingers_on("/joint_states", clock=1000 * SECOND), namespaced_with_commands, nan_velocity,
        doubled_with_nan, unstamped, written_afterwards, in_bursts, stamps_jump_back,
        stamps_jump_forward, both_clocks_restart, first_stamp_unset, a_stray_stamp,
        in_camera_frame, in_tf, beside_a_marker, from_motion_capture, stamps_freeze,
    ],
)  # fmt: skip
def test_odd_messages_read_like_clean_ones(clean, tmp_path, oddity, storage):
    assert_reads_like(clean, write(tmp_path / "odd", changed(clean, oddity), storage))


def test_the_task_names_an_objects_frame_or_topic(clean, tmp_path):
    def oddity(topic, time, message):
        if "bottom" in topic:
            return [("/tracker/base_block", time, message)]
        return in_tf(topic, time, message, prefix="tag36h11:")

    path = edited(tmp_path, "stack", "  top:\n", "  top:\n    frame: tag36h11:top\n")
    path.write_text(
        path.read_text().replace("  bottom:\n", "  bottom:\n    topic: tracker/base_block\n")
    )
    assert_reads_like(clean, write(tmp_path / "odd", changed(clean, oddity)), load_task(path))


def test_a_gripper_that_speaks_only_of_changes_closes_when_it_says(clean, tmp_path):
    kept, last = [], None
    for topic, time, message in changed(clean, fingers_on("/hand")):
        if topic != "/hand" or last is None or abs(message.position[0] - last) > 1e-3:
            kept.append((topic, time, message))
            last = message.position[0] if topic == "/hand" else last
    (expected,), (read,) = (
        load_demonstrations([bag], STACK, PANDA).usable.values()
        for bag in (clean, write(tmp_path / "odd", kept))
    )
    assert abs(read.episode.actions[:, -1].argmin() - expected.episode.actions[:, -1].argmin()) <= 1


def split(path, messages, storage=StoragePlugin.MCAP, described=True):
    """In eleven files, so that an order by name would be wrong."""
    whole = write(path, messages, storage)
    (first,) = (file for file in whole.iterdir() if file.suffix != ".yaml")
    first.unlink()
    names = [f"{path.name}_{number}{first.suffix}" for number in range(11)]
    for name, rows in zip(names, np.array_split(np.arange(len(messages)), 11), strict=True):
        piece = write(path / "piece", [messages[row] for row in rows], storage)
        (piece / f"piece{first.suffix}").rename(path / name)
        shutil.rmtree(piece)
    edit_metadata(path, lambda text: text.update(relative_file_paths=names))
    return path if described else (path / "metadata.yaml").unlink() or path


def of_version(version):
    def change(text):
        text["version"] = version
        since = {
            "compression_format": 3,
            "compression_mode": 3,
            "files": 5,
            "custom_data": 6,
            "ros_distro": 8,
        }
        for key in (key for key, first in since.items() if version < first):
            del text[key]
        if version < 4:
            text["relative_file_paths"] = [f"old_name/{text['relative_file_paths'][0]}"]
        for topic in text["topics_with_message_count"]:
            # rosbags alone would yield no message where this differs from the storage file's.
            topic["topic_metadata"]["offered_qos_profiles"] = "- history: 3\n  depth: 0"

    return lambda path, messages: edit_metadata(write(path, messages, SQLITE), change)


def without_definitions(path, messages):
    with sqlite3.connect(next(write(path, messages, SQLITE).glob("*.db3"))) as database:
        database.executescript("DROP TABLE message_definitions; DROP TABLE schema")
    return path


def killed_with_a_log(path, messages):
    """Half of its messages are still in SQLite's write-ahead log."""
    source = next(write(path.with_name("source"), messages, SQLITE).glob("*.db3"))
    database = sqlite3.connect(source)
    late = database.execute("SELECT * FROM messages WHERE id > 100").fetchall()
    database.executescript("DELETE FROM messages WHERE id > 100; PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
    database.commit()
    path.mkdir()
    for end in ("", "-wal"):
        shutil.copy(f"{source}{end}", path / f"{path.name}_0.db3{end}")
    database.close()
    return path


CONTAINERS = {
    **{f"version {number}": of_version(number) for number in range(1, 10)},
    "split mcap": split,
    "split sqlite": lambda path, messages: split(path, messages, SQLITE),
    "split without metadata": lambda path, messages: split(path, messages, described=False),
    "bare mcap": lambda path, messages: next(write(path, messages).glob("*.mcap")),
    "bare sqlite": lambda path, messages: next(write(path, messages, SQLITE).glob("*.db3")),
    "zstd file": lambda path, messages: write(path, messages, SQLITE, CompressionMode.FILE),
    "bare zstd": lambda p, m: next(write(p, m, compression=CompressionMode.FILE).glob("*.zstd")),
    "zstd messages": lambda path, messages: write(path, messages, SQLITE, CompressionMode.MESSAGE),
    "zstd chunks": lambda path, messages: write(
        path, messages, compression=CompressionMode.STORAGE
    ),
    "no definitions": without_definitions,
    "write-ahead log": killed_with_a_log,
    "odd name": lambda p, m: write(p, m, SQLITE).rename(p.with_name("Übung #1? 100%20")),
    "ros 1": lambda path, messages: write_ros1(path.with_suffix(".bag"), messages),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_reads_alike_and_is_left_unchanged(clean, tmp_path, container):
    odd = CONTAINERS[container](tmp_path / "odd", changed(clean, in_tf))

    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    before = contents()
    assert_reads_like(clean, odd)
    assert read_bag(odd).messages == len(perform("stack", 0))
    assert contents() == before


def only(keep):
    return lambda topic, time, message: [(topic, time, message)] * keep(topic, time / SECOND)


def in_unknown_frame(topic, time, message):
    yield topic, time, replace(message, header=replace(message.header, frame_id="camera"))


def with_joints(**change):
    def oddity(topic, time, message):
        fields = {
            key: edit(getattr(message, key)) for key, edit in change.items() if is_joints(message)
        }
        yield topic, time, replace(message, **fields)

    return oddity


def long_gap(topic, time, message):
    later = time + 70 * SECOND * (time > 0.15 * SECOND)
    return [(topic, later, stamped(message, later))] * (not 0.15 < time / SECOND < 0.9)


def one_joint_unknown(topic, time, message):
    if is_joints(message) and time > SECOND:
        message = replace(message, position=np.where(np.arange(9) == 3, np.nan, message.position))
    yield topic, time, message


def no_clock(topic, time, message):
    yield topic, time // 10**4, stamped(message, 0)


@pytest.mark.parametrize(
    ("oddity", "reason"),
    [
        (
            only(lambda topic, t: "top" not in topic or not 0.3 < t < 4.7),
            "the pose of top stops for",
        ),
        (only(lambda topic, t: "joint" not in topic), "no joint states.*are: /objects/bottom/pose"),
        (
            only(lambda topic, t: "top" not in topic),
            "no pose on objects/top/pose.*on: /objects/bottom",
        ),
        (only(lambda topic, t: t < 3), "ends without rests_on"),
        (only(lambda topic, t: t < 0.15), "never moves"),
        (only(lambda topic, t: not 0.15 < t < 1.5), "joint states stop for"),
        (in_unknown_frame, "in the frame camera, not in panda_link0"),
        (long_gap, "joint states stop for 70"),
        (one_joint_unknown, "panda_joint4 is known only from 0.0 s to 0.9 s"),
        (no_clock, "no usable clock"),
        (with_joints(position=np.degrees), "in radians"),
        (with_joints(position=lambda values: values[:0]), "no joint states with positions"),
        (with_joints(position=lambda values: values * np.nan), "none of the positions.*finite"),
        (
            with_joints(name=lambda names: [name.replace("panda", "fr3") for name in names]),
            "lacks the joints panda_joint1.*has fr3_joint1.*--robot",
        ),
    ],
)
def test_a_bad_episode_is_left_out_by_name(clean, tmp_path, oddity, reason):
    bad = write(tmp_path / "bad", changed(clean, oddity))
    loaded = load_demonstrations([clean, bad], STACK, PANDA)
    assert (list(loaded.usable), list(loaded.left_out)) == ([clean], [bad])
    with pytest.raises(IrlError, match=f"no usable demonstration.*bad: .*{reason}"):
        load_demonstrations([bad], STACK, PANDA)


def test_files_that_only_look_like_parts_of_one_bag_are_not_joined(clean, tmp_path):
    (folder := tmp_path / "wipe").mkdir()
    for number in range(2):
        later = [(topic, time + 100 * SECOND * number, m) for topic, time, m in messages_of(clean)]
        next(write(tmp_path / str(number), later).glob("*.mcap")).rename(
            folder / f"wipe_{number}.mcap"
        )
    with pytest.raises(IrlError, match="if each file is an episode, give the files"):
        read_bag(folder)
    assert len(load_demonstrations(folder.iterdir(), STACK, PANDA).usable) == 2


def scrambled(data):
    middle = len(data) // 2
    return data[:middle] + b"\xff" * 9000 + data[middle + 9000 :]


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) * 2 // 3], lambda data: b"", scrambled, None],
    ids=["truncated", "emptied", "scrambled", "removed"],
)  # fmt: skip
@pytest.mark.parametrize("container", ["version 8", "split mcap", "zstd file", "zstd chunks"])
def test_a_damaged_file_is_named_and_spoils_no_other(clean, tmp_path, container, damage):
    bad = CONTAINERS[container](tmp_path / "bad", messages_of(clean))
    file = max(bad.glob("bad*"), key=lambda file: file.stat().st_size)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    loaded = load_demonstrations([bad, clean], STACK, PANDA)
    assert list(loaded.usable) == [clean]
    assert file.name in loaded.left_out[bad]


@pytest.mark.parametrize("text", ["", "rosbag2_bagfile_information:\n  version: 5\n", "a: [", "\0"])
def test_damaged_metadata_is_named(clean, tmp_path, text):
    bad = Path(shutil.copytree(clean, tmp_path / "bad"))
    (bad / "metadata.yaml").write_text(text)
    assert (
        "metadata.yaml cannot be read"
        in load_demonstrations([bad, clean], STACK, PANDA).left_out[bad]
    )


def test_missing_messages_are_never_passed_over(clean, tmp_path):
    bad = Path(shutil.copytree(clean, tmp_path / "bad"))
    with sqlite3.connect(bad / "episode.db3") as database:
        database.execute("DELETE FROM messages WHERE id = 31")
    with pytest.raises(IrlError, match=r"episode.db3 holds only \d+ of the \d+ messages"):
        read_bag(bad)
    noted = read_bag(write(tmp_path / "doubled", changed(clean, doubled_with_nan)))
    assert f"{noted.messages * 2 // 3} of the {noted.messages} messages" in noted.notes[0]
