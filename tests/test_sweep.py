import json
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import psutil
import pytest
from helpers import BIN, ROOT, irl


def rows(done):
    return json.loads(done.stdout)["runs"]


def policy(row):
    return (ROOT / row["run"] / "policy.safetensors").read_bytes()


def test_a_failed_trial_loses_no_other_and_running_again_resumes(reach_bags, tmp_path):
    bags = shutil.copytree(reach_bags, tmp_path / "my bags")
    sweep = "sweep", "--task", f"reach={bags}", "--algo", "bc", "--out", tmp_path / "out"
    first = irl(*sweep, bags, "--task", "stack", "--seeds", 1, "--json", check=False)
    good, bad = rows(first)
    assert first.returncode == 1
    assert good["success_rate"] == good["cloning_success_rate"] > 0.2
    assert "no pose on objects/top/pose" in bad["error"]

    record = tmp_path / "out" / "reach" / "bc" / "seed_0" / "run.yaml"
    written = record.stat().st_mtime_ns
    again = irl(*sweep, "--seeds", 2, "--jobs", 2)
    assert "1 of 2 runs are to be trained" in again.stderr
    assert record.stat().st_mtime_ns == written
    heading, line = again.stdout.splitlines()
    assert "cloning %" in heading
    assert line.split()[:5] == ["reach", "bc", "2", "of", "2"]

    shutil.rmtree(bags / "episode_003")
    assert "holds runs of other bags" in irl(*sweep, check=False).stderr


def test_ctrl_c_leaves_no_unfinished_run_to_pass_for_done(pick_place_bags, tmp_path):
    command = [BIN / "irl", "sweep", pick_place_bags, "--task", "pick_place", "--out", tmp_path]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as sweep:
        while len(training := sweep.children(recursive=True)) < 2:
            assert sweep.poll() is None
            psutil.wait_procs([sweep], timeout=0.2)
        sweep.send_signal(signal.SIGINT)
    for process in psutil.wait_procs(training, timeout=15)[1]:
        assert process.status() == psutil.STATUS_ZOMBIE
    assert not list(tmp_path.rglob("run.yaml"))


def test_a_cluster_survives_a_killed_worker_and_gives_the_local_result(reach_bags, tmp_path):
    # Ray would listen on every interface, so it gets a network that has only loopback.
    apart = ["unshare", "--net", "--map-root-user"]
    if not (find_spec("ray") and shutil.which("ip")) or subprocess.call([*apart, "true"]):
        pytest.skip("needs ray, ip and network namespaces")
    sweep = ["sweep", reach_bags, "--task", "reach", "--seeds", "2", "--json", "--out"]
    script = [sys.executable, ROOT / "tests" / "ray_cluster.py", BIN / "irl"]
    done = subprocess.run(
        [*apart, *script, *sweep, tmp_path / "there"], capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr
    assert "2 nodes had a trial each; killed the worker of one" in done.stderr
    there, here = rows(done), rows(irl(*sweep, tmp_path / "here"))
    assert list(map(policy, there)) == list(map(policy, here))
    assert [row["success_rate"] for row in there] == [row["success_rate"] for row in here]
