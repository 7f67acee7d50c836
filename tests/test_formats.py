"""What an earlier release stored must keep working. Never regenerate these files."""

import shutil

import numpy as np
import pytest
from helpers import ROOT
from safetensors.numpy import save_file

from irl_nodes.cli.scoring import score_run
from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.policy import ActionLayout, Policy
from irl_nodes.runs.folder import load_run, load_shown
from irl_sim.env import ArmEnv


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda p: p.name
)
def test_stored_runs_and_bags_still_work(stored):
    run = load_run(stored / "run")
    assert len(run.record.reward.features) == len(run.task.features)
    assert score_run(stored / "run", 16, 0, None, None)["success_rate"] > 0.8
    assert len(load_shown(stored / "run")) == (0 if run.record.version == 1 else 10)
    assert list(load_demonstrations([stored / "bag"], run.task, run.robot).usable) == [
        stored / "bag"
    ]


def test_a_version_1_policy_that_frees_yaw_acts_as_it_did(tmp_path):
    """Its observation ended where the objects' turns now begin."""
    run = shutil.copytree(ROOT / "tests" / "formats" / "v1" / "run", tmp_path / "run")
    shutil.copy(ROOT / "examples" / "turned.yaml", run / "task.yaml")
    random, ones = np.random.default_rng(0), np.ones(4, np.float32)
    layers = [random.normal(size=shape).astype(np.float32) for shape in ((40, 8), (8, 10))]
    layout = ActionLayout(-ones, ones, np.array([-1, 1], np.float32))
    old = Policy(layers, [layer[0] for layer in layers], layout)
    save_file(old.tensors(), run / "policy.safetensors")
    observation = ArmEnv(run / "task.yaml").reset(seed=0)[0]
    assert load_run(run).policy.act(observation) == pytest.approx(
        old.act(observation[:40]), abs=1e-5
    )
