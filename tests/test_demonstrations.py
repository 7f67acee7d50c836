from dataclasses import replace

import numpy as np
import pytest
from helpers import PANDA, environment, perform
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from irl_nodes.demos.loading import demonstration, load_demonstrations
from irl_nodes.demos.reader import JOINT_STATE, Series, UnusableBag, read_bag, typestore
from irl_nodes.demos.resampling import resample
from irl_nodes.demos.writer import write_episode
from irl_sim.errors import IrlError
from irl_sim.success import succeeded
from irl_sim.task import load_task

STACK = load_task("stack")


@pytest.fixture
def bag(tmp_path):
    return write_episode(tmp_path / "bags", STACK, PANDA, perform("stack", 0))


def rewritten(source, target, change, **writer_options):
    """Copy a bag through `change(topic, message, index)`, which yields (topic, message) pairs."""
    store, links = typestore(), {}
    with Reader(source) as reader, Writer(target, version=9, **writer_options) as writer:
        for index, (link, time, raw) in enumerate(reader.messages()):
            for topic, message in change(
                link.topic, store.deserialize_cdr(raw, link.msgtype), index
            ):
                if topic not in links:
                    links[topic] = writer.add_connection(topic, link.msgtype, typestore=store)
                writer.write(links[topic], time, store.serialize_cdr(message, link.msgtype))
    return target


def paced(recording, factor):
    def scale(series):
        return {name: Series(one.times * factor, one.values) for name, one in series.items()}

    return replace(recording, joints=scale(recording.joints), poses=scale(recording.poses))


def first_poses_only(recording, shift=0.0):
    poses = {
        name: Series(one.times[:1], one.values[:1].copy()) for name, one in recording.poses.items()
    }
    poses["top"].values[0, 1] += shift
    return replace(recording, poses=poses)


@pytest.mark.parametrize(("manner", "pace"), [("scripted", 1), ("scripted", 0.4), ("hesitant", 1)])
def test_replaying_inferred_actions_follows_the_path_within_a_centimetre(tmp_path, manner, pace):
    task, original = load_task("pick_place"), perform("pick_place", 1, manner)
    recording = paced(read_bag(write_episode(tmp_path, task, PANDA, original)), pace)
    shown = demonstration(recording, task, PANDA)
    env = environment("pick_place")
    env.reset(options={"start": shown.states[0], "steps": 1000})
    fine = np.linspace(original.tool[:-1], original.tool[1:], 10).reshape(-1, 3)
    for action, expected in zip(shown.episode.actions, shown.states.tool[1:], strict=True):
        env.step(action)
        assert np.linalg.norm(env.state.tool - expected) < 0.01
        assert np.linalg.norm(fine - env.state.tool, axis=1).min() < 0.01
    assert succeeded(task, env.state[None])
    assert np.linalg.norm(shown.states.velocity[:, :3], axis=1).max() < 0.25


def test_idle_time_is_dropped_but_the_wait_for_the_gripper_is_not(tmp_path):
    original = perform("stack", 0, "hesitant")
    shown = demonstration(read_bag(write_episode(tmp_path, STACK, PANDA, original)), STACK, PANDA)
    assert len(shown.episode) < 0.5 * len(original)
    still = np.linalg.norm(shown.episode.actions[:, :3], axis=1) < 0.1
    assert not still[:5].any()
    assert still[shown.states.opening_rate[1:] < -0.05].sum() >= 2


def test_fingers_that_stop_on_the_cube_mean_close(bag):
    shown = demonstration(read_bag(bag), STACK, PANDA)
    gripper = shown.episode.actions[:, -1]
    assert gripper[np.flatnonzero(np.diff(gripper, prepend=0))].tolist() == [1, -1, 1]
    assert (gripper[shown.states.held[1:, 0]] == -1).all()


def test_fingers_that_never_open_fully_still_start_open(bag):
    recording = read_bag(bag)
    clean = demonstration(recording, STACK, PANDA).episode.actions[:, -1]
    fingers = recording.joints["panda_finger_joint1"].values
    fingers.clip(max=0.0365, out=fingers)
    narrow = demonstration(recording, STACK, PANDA).episode.actions[:, -1]
    assert abs(narrow.argmin() - clean.argmin()) <= 1


def test_a_noisy_tracker_is_no_touch(tmp_path):
    task, states = load_task("detour"), perform("detour", 0)
    noise = np.random.default_rng(0).normal(0, 0.001, states.positions.shape)
    write_episode(tmp_path, task, PANDA, replace(states, positions=states.positions + noise))
    assert len(load_demonstrations([tmp_path], task, PANDA)[0]) == 1


def test_an_untracked_cube_follows_the_grasp(bag):
    tracked = resample(read_bag(bag), STACK, PANDA)
    inferred = resample(first_poses_only(read_bag(bag)), STACK, PANDA)
    assert np.abs(inferred.positions - tracked.positions).max() < 0.01
    assert succeeded(STACK, inferred)


def test_a_grasp_far_from_the_recorded_cube_is_explained(bag):
    with pytest.raises(UnusableBag, match=r"close on something.*top, is recorded 1\d cm away"):
        demonstration(first_poses_only(read_bag(bag), shift=0.105), STACK, PANDA)


def shuffled(topic, message, index):
    if message.__msgtype__ == JOINT_STATE:
        order = np.random.default_rng(index).permutation(9)
        message = replace(
            message, name=[message.name[i] for i in order], position=message.position[order]
        )
    yield topic, message


def split(topic, message, index):
    if message.__msgtype__ != JOINT_STATE:
        yield topic, message
        return
    yield topic, replace(message, name=message.name[:7], position=message.position[:7])
    yield (
        "/hand/joint_states",
        replace(message, name=message.name[7:], position=message.position[7:]),
    )


def namespaced_with_commands(topic, message, index):
    yield f"/cell{topic}", message
    if message.__msgtype__ == JOINT_STATE:
        yield "/commands", replace(message, position=message.position + 1)


def unstamped(topic, message, index):
    message.header.stamp.sec = message.header.stamp.nanosec = 0
    yield topic, message


def doubled_with_nan(topic, message, index):
    if message.__msgtype__ == JOINT_STATE:
        yield topic, replace(message, position=message.position * np.nan)
    yield from [(topic, message)] * 2


@pytest.mark.parametrize(
    "oddity", [shuffled, split, namespaced_with_commands, unstamped, doubled_with_nan]
)
def test_an_odd_bag_reads_like_a_clean_one(bag, tmp_path, oddity):
    odd = rewritten(bag, tmp_path / "odd", oddity, storage_plugin=StoragePlugin.MCAP)
    clean, read = (demonstration(read_bag(path), STACK, PANDA).episode for path in (bag, odd))
    assert read.observations == pytest.approx(clean.observations, abs=1e-4)
    assert read.actions == pytest.approx(clean.actions, abs=1e-4)


def in_camera_frame(topic, message, index):
    message.header.frame_id = "camera"
    yield topic, message


def without(part):
    return lambda topic, message, index: [] if part in topic else [(topic, message)]


def of_another_robot(topic, message, index):
    if message.__msgtype__ == JOINT_STATE:
        message.name = [name.replace("panda", "fr3") for name in message.name]
    yield topic, message


@pytest.mark.parametrize(
    ("oddity", "reason"),
    [
        (
            lambda topic, message, index: [(topic, message)][
                : "top" not in topic or not 9 < index < 140
            ],
            "the pose of top stops for",
        ),
        (in_camera_frame, "in the frame camera, not in panda_link0"),
        (without("joint"), "no joint states.*its topics are: /objects/bottom/pose"),
        (without("top"), "no pose on objects/top/pose; it has poses for: bottom"),
        (of_another_robot, "lacks the joints panda_joint1.*has fr3_joint1.*--robot"),
        (lambda topic, message, index: [(topic, message)][: index < 90], "ends without rests_on"),
        (lambda topic, message, index: [(topic, message)][: index < 3], "never moves"),
        (
            lambda topic, message, index: [(topic, message)][: not 3 < index < 45],
            "joint states stop for",
        ),
    ],
)
def test_a_bad_episode_is_left_out_by_name(bag, oddity, reason):
    bad = rewritten(bag, bag.parent / "bad", oddity)
    usable, left_out = load_demonstrations([bag.parent], STACK, PANDA)
    assert (list(usable), list(left_out)) == ([bag], [bad])
    with pytest.raises(IrlError, match=f"no usable demonstration.*bad: .*{reason}"):
        load_demonstrations([bad], STACK, PANDA)


def test_a_truncated_bag_spoils_no_other(bag):
    broken = write_episode(bag.parent, STACK, PANDA, perform("stack", 1))
    storage = next(broken.glob("*.db3"))
    storage.write_bytes(storage.read_bytes()[:30_000])
    usable, left_out = load_demonstrations([bag.parent, bag], STACK, PANDA)
    assert list(usable) == [bag]
    assert "cannot be read" in left_out[broken]
