"""Our side of the comparison. Prints each checkpoint as JSON.

Usage: ours.py PROBLEM SEED BAGS ALGO scratch|cloning

At each moment the referee tests the policy that training would have kept, had it been stopped
then, so the time includes our own selection. On panda-gym the clock starts after the imports, as
the peer's does. On `pick_place` it runs from the start of the `irl train` process, and all that
this does after its last iteration (the verdict, saving, the report) is added to every checkpoint.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from irl_nodes.arena import ArmArena
from irl_nodes.learning.api import learn
from irl_nodes.learning.loop import Problem
from irl_nodes.learning.settings import Settings
from irl_nodes.lesson import from_demonstrations

SCORED_EPISODES, SELECTION_SEED = 16, 2 * 10**6
PANDA_GYM_STEPS = 40_000


def on_panda_gym(problem, algo, scratch, seed):
    def score(policy):
        def act(observations):
            return policy.act(observations[0])[None]

        return np.mean([problem.succeeds(act, SELECTION_SEED + k) for k in range(SCORED_EPISODES)])

    shown, began = problem.demonstrations(), time.monotonic()
    outcome = learn(
        problem.make_env, shown, algo, problem.features, score, scratch, seed,
        max_steps=PANDA_GYM_STEPS,
    ).outcome  # fmt: skip
    whole = time.monotonic() - began
    return outcome, [checkpoint.seconds for checkpoint in outcome.history], whole


def on_pick_place(problem, algo, scratch, seed):
    """The command is timed. Its checkpoints come from a second run, which the seed makes equal."""
    with tempfile.TemporaryDirectory() as folder:
        run, began = Path(folder, "run"), time.monotonic()
        subprocess.run(
            [
                *(sys.executable, "-m", "irl_nodes", "train", problem.bags, "--task", "pick_place"),
                *("--out", run, "--algo", algo, "--seed", str(seed), *["--from-scratch"] * scratch),
            ],
            check=True,
            stdout=sys.stderr,
        )
        whole = time.monotonic() - began
        rows = list(csv.DictReader((run / "history.csv").read_text().splitlines()))
    print(json.dumps({"timed": True}), flush=True)
    settings = Settings(algo, seed, scratch)
    lesson = from_demonstrations([problem.bags], problem.task, problem.robot, settings)
    states = [shown.states for shown in lesson.demonstrations.values()]
    arena = ArmArena(lesson.task, lesson.robot, states, lesson.gamma)
    again = Problem(list(lesson.episodes.values()), lesson.features, arena.encoding, lesson.gamma)
    return arena, again, settings, rows, whole


def main():
    name, seed, bags, algo, start = sys.argv[1:]
