"""Seconds and peak memory of each job through the command, Python and the nodes, small and large.

Usage: interfaces.py RUN

RUN is a run of `pick_place`. Every job is a process of its own, imports included. Training stops
after one iteration in Python and at its first checkpoint elsewhere, so that what is timed is what
grows with the input. The success benchmark times each method to the end.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.rollouts import write_episode
from irl_sim.robot import load_robot
from irl_sim.task import load_task

IRL, PYTHON, SEED = [sys.executable, "-m", "irl_nodes"], [sys.executable, "-c"], 21
SIZES, INPUTS = (10, 100), ("10", "100", "long")
TRAIN = """
import sys, pathlib
from irl_nodes.training import Request, train_run
bags, out = map(pathlib.Path, sys.argv[1:])
train_run(Request([bags], "pick_place", out), max_iterations=1)
"""
ACT = """
import sys, numpy, irl_nodes
policy = irl_nodes.load_policy(sys.argv[1])
for _ in range(int(sys.argv[2])):
    policy.act(numpy.zeros(policy.sizes[0]))
"""


def measure(command):
    """Memory is that of the largest process."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"


def row(name, command, inputs=(None,)):
    cells = [measure(command(one)) for one in inputs]
    print(f"| {' | '.join([name, *cells, *[''] * (3 - len(cells))])} |", flush=True)


def slowed(source, out):
    """The same episodes, with each moment lasting ten times as long."""
    task, robot = load_task("pick_place"), load_robot("panda")
    for shown in load_demonstrations([source], task, robot).usable.values():
        places = np.arange(10 * (len(shown.states) - 1)) / 10
        before, after = shown.states[places.astype(int)], shown.states[places.astype(int) + 1]
        for key in ("joints", "opening", "positions"):
            values = getattr(before, key)
            values += ((getattr(after, key) - values).T * (places % 1)).T
        write_episode(out, task, robot, before)


def main():
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run, task = Path(sys.argv[1]).resolve(), ["--task", "pick_place"]
    record, train = [*IRL, "record", *task, "--seed", SEED], [*IRL, "train", *task, "--minutes", 0]
    node = [Path(sys.executable).with_name("learner_node"), "--ros-args", "-p", "minutes:=1.0e-9"]
    node += ["-p", "task:=pick_place"]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print("| job | small | ten times as many | ten times as long |\n|---|---|---|---|")
        row("`irl --help`", lambda _: [*IRL, "--help"])
        row("`irl record`, 10 episodes", lambda n: [*record, "--episodes", n, "--out", n], SIZES)
        slowed(Path("10"), Path("long"))
        row("`irl inspect`", lambda bags: [*IRL, "inspect", bags, *task], INPUTS)
        row("`irl task`", lambda bags: [*IRL, "task", bags, "--out", f"{bags}.yaml"], INPUTS)
        row("`irl train`", lambda bags: [*train, bags, "--out", f"a{bags}"], INPUTS)
        row("`train_run`", lambda bags: [*PYTHON, TRAIN, bags, f"b{bags}"], INPUTS)
        row("`learner_node`", lambda b: [*node, "-p", f"demos:=./{b}", "-p", f"out:=c{b}"], INPUTS)
        row("`irl eval`, 100 episodes", lambda n: [*IRL, "eval", run, "--episodes", 10 * n], SIZES)
        row("`irl deploy`, 10 episodes", lambda n: [*IRL, "deploy", run, "--episodes", n], SIZES)
        row("`irl report`", lambda bags: [*IRL, "report", f"a{bags}"], INPUTS)
        row("`irl export`", lambda _: [*IRL, "export", run, "--out", "policy.onnx"])
        row("`irl scene`", lambda _: [*IRL, "scene", "pick_place"])
        row("`load_policy`, 10,000 actions", lambda n: [*PYTHON, ACT, run, 1000 * n], SIZES)


if __name__ == "__main__":
    main()
