"""What an earlier release stored must keep working. Never regenerate these files."""

import pytest
from helpers import ROOT

from irl_nodes.cli.scoring import score_run
from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.runs.folder import load_run


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda p: p.name
)
def test_stored_runs_and_bags_still_work(stored):
    run = load_run(stored / "run")
    assert len(run.record.reward.features) == len(run.task.features)
    assert score_run(stored / "run", 16, 0, None, None)["success_rate"] > 0.8
    assert list(load_demonstrations([stored / "bag"], run.task, run.robot).usable) == [
        stored / "bag"
    ]
