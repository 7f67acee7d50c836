"""Our side of the comparison. Prints each checkpoint as JSON.

Usage: ours.py PROBLEM SEED BAGS ALGO scratch|cloning

At each moment the referee tests the policy that training would have kept, had it been stopped
then, so the time includes our own selection. On panda-gym the clock starts after the imports, as
the peer's does. On `pick_place` it starts with this process, which is `irl train`, and all that
the command does after its last iteration (verdict, saving, report) is added to every checkpoint.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import psutil
from problems import problem_named

from irl_nodes.cli.commands import app
from irl_nodes.learning import api, loop

SCORED_EPISODES, SCORED_FAILURES, SELECTION_SEED = 24, 4, 2 * 10**6
CAPS = 9, 20, 120  # s; a seed repeats, so a run with a higher cap begins like the one before


def on_panda_gym(problem, algo, scratch, seed):
    def score(policy):
        results = []
        while len(results) < SCORED_EPISODES and results.count(False) < SCORED_FAILURES:
            results.append(problem.succeeds(policy.act, SELECTION_SEED + len(results)))
        return np.mean(results)

    shown, verdicts = problem.demonstrations(), {}
    for cap in CAPS:
        began = time.monotonic()
        outcome = api.learn(
            problem.make_env, shown, algo, problem.features, score, scratch, seed, cap,
            max_steps=None,
        ).outcome  # fmt: skip
        overhead = time.monotonic() - began - outcome.history[-1].seconds
        # The last iteration was cut short by the cap.
        points = judged(problem, replace(outcome, history=outcome.history[:-1]), overhead, verdicts)
        if points[-1]["confirmed"]:
            break
    return outcome, points


def on_pick_place(bags, algo, scratch, seed):
    train, outcomes = loop.train, []

    def watched(*arguments):
        outcomes.append(train(*arguments))
        return outcomes[0]

    with tempfile.TemporaryDirectory() as folder, patch.object(loop, "train", watched):
        flags = ["--out", f"{folder}/run", "--algo", algo, "--seed", str(seed)]
        flags += ["--from-scratch"] * scratch
        app(["train", bags, "--task", "pick_place", *flags], standalone_mode=False)
    return outcomes[0], time.time() - psutil.Process().create_time()


def judged(problem, outcome, overhead, verdicts):
    """Up to the first checkpoint that is confirmed. No policy gets a second chance."""
    points = []
    for count, checkpoint in enumerate(outcome.history, 1):
        kept = replace(outcome, history=outcome.history[:count]).best
        if kept.iteration not in verdicts:
            verdicts[kept.iteration] = problem.judge(kept.policy.act, kept.iteration)
        success, confirmed = verdicts[kept.iteration]
        point = {"seconds": checkpoint.seconds + overhead, "steps": checkpoint.steps}
        points.append(point | {"success": success, "confirmed": confirmed})
        if confirmed:
            break
    return points


def main():
    name, seed, bags, algo, start = sys.argv[1:]
    choice, ending = (algo, start == "scratch", int(seed)), {}
    if name == "panda-gym":
        problem = problem_named(name, int(seed), bags)
        outcome, points = on_panda_gym(problem, *choice)
    else:
        outcome, whole = on_pick_place(bags, *choice)
        problem = problem_named(name, int(seed), bags)
        points = judged(problem, outcome, whole - outcome.history[-1].seconds, {})
        ending = {"whole": whole, "final": problem.rate(outcome.best.policy.act)}
    points[-1] |= ending | {"cloning": problem.rate(outcome.cloned.act)}
    print(*map(json.dumps, points), sep="\n")


if __name__ == "__main__":
    main()
