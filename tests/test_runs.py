import csv
import json
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import onnxruntime
import pytest
from helpers import BIN, PANDA, edited, irl, perform

from irl_nodes import IrlError, load_policy
from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.features.listed import task_features
from irl_nodes.runs.folder import load_run, save_run
from irl_sim.env import ArmEnv
from irl_sim.robot import load_robot
from irl_sim.task import load_task


def test_default_training_learns_reach_and_says_what_it_kept(reach_run):
    record = load_run(reach_run).record
    assert record.verdict.success_rate >= 0.98
    assert record.verdict.converged
    assert record.verdict.kept_iteration > 0
    assert list(record.reward.features) == list(load_task("reach").features)
    with (reach_run / "history.csv").open() as table:
        assert len(list(csv.DictReader(table))) == record.verdict.iterations + 1
    assert {file.suffix for file in reach_run.iterdir()} <= {
        ".yaml",
        ".csv",
        ".safetensors",
        ".html",
    }


def test_eval_repeats_the_verdict_and_prints_json_alone(reach_run):
    result = json.loads(irl("eval", reach_run, "--json").stdout)
    assert result["episodes"] == 100
    assert result["success_rate"] == load_run(reach_run).record.verdict.success_rate


def test_saved_rollouts_are_recordings_and_can_be_starts(reach_run, tmp_path):
    irl("eval", reach_run, "--episodes", 3, "--seed", 5, "--save", tmp_path / "a")
    again = irl("eval", reach_run, "--starts", tmp_path / "a", "--save", tmp_path / "b", "--json")
    assert json.loads(again.stdout)["episodes"] == 3
    first, second = (
        load_demonstrations([tmp_path / name], load_task("reach"), PANDA).usable for name in "ab"
    )
    assert len(first) == 3
    for a, b in zip(first.values(), second.values(), strict=True):
        assert a.states.tool[[0, -1]] == pytest.approx(b.states.tool[[0, -1]], abs=1e-3)


def test_a_loaded_policy_drives_the_gymnasium_environment(reach_run):
    policy, env = load_policy(reach_run), gymnasium.make("irl_sim/Reach-v0")
    (observation, info), over = env.reset(seed=3), False
    while not over:
        observation, _, _, over, info = env.step(policy.act(observation))
    assert info["is_success"]


def test_running_a_policy_needs_neither_torch_nor_ros(reach_run):
    code = (
        "import sys, irl_nodes.cli.scoring as scoring, pathlib;"
        f"scoring.score_run(pathlib.Path({str(reach_run)!r}), 1, 0, None, None);"
        "print(sorted({'torch', 'rclpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_run_is_self_contained(reach_run, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(PANDA.urdf_path.parent, source)
    (source / "mine.py").write_text("def high(scene):\n    return scene.height('tool')\n")
    mesh = "  rock: {shape: mesh, mesh: meshes/collision/hand.obj, size: [0.06, 0.2, 0.09], "
    path = edited(
        source,
        "reach",
        "features:\n",
        mesh + "start: {x: 0.8, y: 0}}\nfeatures:\n  - mine.py:high\n",
    )
    robot = load_robot(edited(source, "panda", "pybullet_data://franka_panda/", "", kind="robot"))
    run = replace(load_run(reach_run), task=load_task(path), robot=robot)
    save_run(tmp_path / "run", run, {}, [{"iteration": 0}], overwrite=False)
    shutil.rmtree(source)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    env = ArmEnv(moved / "task.yaml", moved / "robot.yaml")
    observation = env.reset(seed=0)[0][None]
    height = task_features(env.task, env.robot)(observation, np.zeros((1, 3)))[0, 0]
    assert height == pytest.approx(env.state.tool[2], abs=1e-5)
    with pytest.raises(IrlError, match="trained for other objects"):
        load_run(moved)


def test_an_earlier_run_is_replaced_only_when_asked(reach_run, reach_bags, tmp_path):
    out = shutil.copytree(reach_run, tmp_path / "run")
    (out / "backup.safetensors").write_text("mine")
    command = ["train", reach_bags, "--task", "reach", "--out", out, "--algo", "bc"]
    assert "already holds a run" in irl(*command, check=False).stderr
    assert load_run(out).record.settings["algo"] == "apprenticeship"
    irl(*command, "--overwrite")
    assert load_run(out).record.settings["algo"] == "bc"
    assert (out / "backup.safetensors").read_text() == "mine"
    assert not list(out.glob("iteration_*"))


def test_a_run_can_take_the_place_of_the_folder_that_it_is_trained_from(reach_bags, tmp_path):
    command = [BIN / "irl", "train", reach_bags, "--task", "reach", "--algo", "bc", "--out", "."]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "report.html").is_file()


def test_a_name_that_was_taken_during_training_loses_neither_run(reach_run, tmp_path):
    run = load_run(reach_run)
    saved = [save_run(tmp_path / "run", run, {}, [{"a": 0}], overwrite=False) for _ in range(3)]
    assert [path.name for path in saved] == ["run", "run_2", "run_3"]


@pytest.mark.parametrize("name", ["policy.safetensors", "run.yaml"])
def test_a_damaged_run_names_the_file(reach_run, tmp_path, name):
    run = shutil.copytree(reach_run, tmp_path / "run")
    (run / name).write_bytes((run / name).read_bytes()[:100])
    with pytest.raises(IrlError, match=name):
        load_run(run)


def test_ctrl_c_keeps_the_best_policy_so_far_and_the_earlier_run(
    pick_place_bags, reach_run, tmp_path
):
    shutil.copytree(reach_run, tmp_path / "run")
    command = [
        BIN / "irl",
        "train",
        pick_place_bags,
        "--task",
        "pick_place",
        "--out",
        tmp_path / "run",
    ]
    with subprocess.Popen([*command, "--overwrite"], stdout=subprocess.PIPE, text=True) as training:
        next(line for line in training.stdout if line.startswith("iteration"))
        training.send_signal(signal.SIGINT)
        assert "stopped before it converged" in training.stdout.read()
    assert training.returncode == 0
    assert load_run(tmp_path / "run").task.name == "reach"
    assert not load_run(tmp_path / "run_2").record.verdict.converged


def test_kill_9_leaves_no_run_and_nothing_in_the_way_of_the_next(pick_place_bags, tmp_path):
    command = ["train", pick_place_bags, "--task", "pick_place", "--out", tmp_path / "run"]
    with subprocess.Popen([BIN / "irl", *command], stdout=subprocess.PIPE, text=True) as training:
        line = next(line for line in training.stdout if line.startswith("iteration"))
        training.kill()
        training.stdout.read()  # ends once its second process has gone too
    assert re.fullmatch(r"iteration +0 [ -~]* about \d+ (s|min) left.*\n", line)
    assert not list(tmp_path.iterdir())


def test_the_mixture_is_saved_with_its_bound(reach_run):
    record = load_run(reach_run).record
    with (reach_run / "history.csv").open() as table:
        rows = list(csv.DictReader(table))
    terms = record.reward.features
    points = np.array([[float(row[f"mu {name}"]) for name in terms] for row in rows])
    mixed = sum(share * points[iteration] for iteration, share in record.match.mixture.items())
    gap = mixed - [term.demonstrated for term in terms.values()]
    assert np.linalg.norm(gap) == pytest.approx(record.match.mixture_bound, abs=1e-5)
    assert all((reach_run / f"iteration_{i}.safetensors").exists() for i in record.match.mixture)


def test_a_reward_alone_trains_another_arm_in_a_changed_scene(reach_run, tmp_path):
    task = edited(tmp_path, "reach", "x: [0.35, 0.65]", "x: [0.3, 0.45]")
    out = tmp_path / "run"
    irl("train", "--reward-from", reach_run, "--task", task, "--robot", "xarm6", "--out", out)
    run = load_run(out)
    assert run.robot.name == "xarm6"
    assert run.record.verdict.success_rate >= 0.95
    assert run.record.verdict.cloning_success_rate is None
    assert run.record.reward == load_run(reach_run).record.reward


@pytest.mark.parametrize("gripper", [False, True])
def test_onnx_runtime_gives_the_same_actions(reach_run, tmp_path, gripper):
    run = reach_run
    if gripper:
        run = tmp_path / "run"
        write_episode(tmp_path / "bags", load_task("stack"), PANDA, perform("stack", 0))
        irl("train", tmp_path / "bags", "--task", "stack", "--algo", "bc", "--out", run)
    irl("export", run, "--out", tmp_path / "policy.onnx")
    session, policy = onnxruntime.InferenceSession(tmp_path / "policy.onnx"), load_run(run).policy
    observations = np.random.default_rng(0).normal(size=(500, policy.sizes[0])).astype(np.float32)
    (actions,) = session.run(["action"], {"observation": observations})
    assert actions == pytest.approx(policy.act(observations), abs=1e-5)
    labels = json.loads(session.get_modelmeta().custom_metadata_map["action"])
    assert labels == ["x", "y", "z", "gripper"][: 3 + gripper]
