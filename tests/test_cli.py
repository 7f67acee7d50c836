import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import BIN, PANDA, edited, irl
from PIL import Image

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.runs.folder import load_run
from irl_sim.task import load_task


def test_help_loads_nothing_heavy():
    code = (
        "import sys, irl_nodes.cli.commands;"
        "print(sorted({'torch', 'rclpy', 'pybullet', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train {tmp}/nowhere --task reach", ["nowhere does not exist"]),
        ("train {tmp}/empty --task reach", ["empty holds no bags", "metadata.yaml"]),
        ("train {bags} --task raech", ["unknown task 'raech'", "pick_place", "stack"]),
        ("train {bags} --task reach --robot pand", ["unknown robot 'pand'", "panda"]),
        ("train {bags} --task reach --algo gial", ["unknown algorithm 'gial'", "apprenticeship"]),
        ("train {bags} --task {tmp}/reach.yaml", ["unknown feature 'naer'", "near, held"]),
        ("train {bags} --task stack", ["no pose on objects/top/pose", "poses on: /objects/goal"]),
        ("record --task reach --real --operator scripted", ["only the simulator"]),
        ("record --task reach --operator scripetd", ["unknown operator", "hesitant"]),
        ("train --task reach", ["either demonstrations", "--reward-from"]),
        ("train {bags} --task reach --algo bc --from-scratch", ["cannot be from scratch"]),
        ("record --task detour --style under", ["unknown style", "left, right, over"]),
        ("eval {tmp}/empty", ["has no run.yaml"]),
        ("deploy {tmp}/nowhere", ["does not exist"]),
    ],
)
def test_a_mistake_gives_one_plain_message(reach_bags, tmp_path, line, words):
    (tmp_path / "empty").mkdir()
    edited(tmp_path, "reach", "near", "naer")
    out = ["--out", tmp_path / "out"] if line.startswith(("train", "record")) else []
    done = irl(*line.format(tmp=tmp_path, bags=reach_bags).split(), *out, check=False)
    assert done.returncode == 1
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert all(word in done.stderr for word in words), done.stderr
    assert not (tmp_path / "out").exists()


def test_recording_repeats_for_a_seed_and_adds_new_episodes_to_a_folder(tmp_path):
    for folder in "aab":
        irl(
            "record",
            "--task",
            "stack",
            "--out",
            tmp_path / folder,
            "--episodes",
            1,
            "--operator",
            "hesitant",
        )
    bags = load_demonstrations([tmp_path], load_task("stack"), PANDA).usable
    assert [bag.name for bag in bags] == ["episode_000", "episode_001", "episode_000"]
    first, added, again = (shown.episode.observations for shown in bags.values())
    assert first == pytest.approx(again, abs=1e-3)
    assert np.abs(first[0] - added[0]).max() > 0.1


def start_demo(out):
    command = [BIN / "irl", "demo", "--out", out]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)


def assert_group_is_gone(process):
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_the_demo_records_trains_and_deploys(tmp_path):
    with start_demo(tmp_path) as demo:
        output = demo.stdout.read()
    assert demo.returncode == 0
    assert_group_is_gone(demo)
    assert load_run(tmp_path / "run").record.verdict.success_rate >= 0.9
    assert int(output.split("through the nodes, in simulation: ")[1].split("%")[0]) >= 85
    assert Image.open(tmp_path / "policy.gif").n_frames > 20


def test_ctrl_c_leaves_no_process_of_the_demo(tmp_path):
    with start_demo(tmp_path) as demo:
        next(line for line in demo.stdout if line.startswith("iteration"))
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(30) != 0
    assert_group_is_gone(demo)
