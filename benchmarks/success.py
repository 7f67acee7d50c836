"""Success rates through the `irl` command, each on 100 unseen starts, with cloning beside it.

Usage: success.py [--keep FOLDER] [--seeds 41 42 43] [--data FOLDER] [--ideal] [PATTERN...]

Each seed has demonstrations of its own. Patterns pick cases by name. Finished runs in a kept folder
are reused, so an interrupted benchmark resumes.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from keyed import record_keyed

from irl_nodes.runs.evaluation import Simulator, evaluate
from irl_nodes.runs.folder import load_run
from irl_nodes.worker import Worker
from irl_sim.starts import Purpose

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SCRATCH = "--from-scratch"
REAL = "franka-stack", "franka-tower"  # recordings that are not shipped
HEADINGS = (
    "case", "seeds", "success %", "cloning %", "shown way %", "kept iteration", "1000 steps",
    "seconds",
)  # fmt: skip


@dataclass(frozen=True)
class Case:
    task: str
    flags: str = ""
    episodes: int = 10
    style: str = ""
    reward_from: str = ""
    operator: str = "scripted"
    seeds: tuple[int, ...] = (41, 42, 43)


CASES = {
    **{
        f"{task}/{algo}": Case(task, f"--algo {algo}")
        for task in ("reach", "pick_place")
        for algo in ("apprenticeship", "gail")
    },
    **{
        f"pick_place/scratch/{algo}": Case("pick_place", f"--algo {algo} {SCRATCH}")
        for algo in ("apprenticeship", "mwal", "maxent", "bayesian", "gail")
    },
    "pick_place/scratch/equal": Case("pick_place", f"--algo equal {SCRATCH}", seeds=(41,)),
    "pick_place/two-episodes": Case("pick_place", episodes=2),
    **{
        f"hesitant/{algo}": Case("pick_place", f"--algo {algo}", operator="hesitant")
        for algo in ("apprenticeship", "gail")
    },
    "keyed/apprenticeship": Case("pick_place", operator="keyed", seeds=(41,)),
    "stack": Case("stack"),
    "franka-stack": Case("stack"),
    "franka-tower": Case("tower", seeds=(41, 42)),
    "push": Case("push"),
    "trays": Case(str(EXAMPLES / "trays.yaml"), seeds=(41,)),
    "turned": Case(str(EXAMPLES / "turned.yaml"), seeds=(41,)),
    **{
        f"detour/{style}/{algo}": Case("detour", f"--algo {algo} {SCRATCH}", style=style)
        for style in ("left", "right", "over")
        for algo in ("apprenticeship", "maxent", "gail")
    },
    "xarm6/pick_place": Case(
        "pick_place", "--robot xarm6", reward_from="pick_place/scratch/maxent"
    ),
    **{
        f"xarm6/detour/{style}": Case(
            "detour", "--robot xarm6", style=style, reward_from=f"detour/{style}/maxent"
        )
        for style in ("left", "right")
    },
}


def irl(*words):
    command = [sys.executable, "-m", "irl_nodes", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def demonstrations(case, seed, folder):
    bags = (
        folder
        / "bags"
        / f"{Path(case.task).stem}-{case.operator}-{case.style}-{case.episodes}-{seed}"
    )
    if bags.exists():
        return bags
    bags.parent.mkdir(parents=True, exist_ok=True)
    # A recording that was interrupted must not pass for a whole one.
    with tempfile.TemporaryDirectory(dir=bags.parent) as scratch:
        new = Path(scratch) / "bags"
        if case.operator == "keyed":
            record_keyed(new, case.episodes, seed)
        else:
            style = ["--style", case.style] if case.style else []
            irl("record", "--task", case.task, "--out", new, "--seed", seed,
                "--operator", case.operator, "--episodes", case.episodes, *style)  # fmt: skip
        new.rename(bags)
    return bags


def trained(name, seed, options):
    case, run = CASES[name], options.keep / name / str(seed)
    if not run.exists():
        if case.reward_from:
            source = ["--reward-from", trained(case.reward_from, seed, options)]
        elif name in REAL:
            source = [options.data / name]
        else:
            source = [demonstrations(case, seed, options.keep)]
        irl(
            "train",
            *source,
            "--task",
            case.task,
            "--out",
            run,
            "--seed",
            seed,
            *case.flags.split(),
            *["--ideal"] * options.ideal,
        )
    return run


def way_past_post(states):
    """By where the tool is when it first draws level with the post, with no use of any feature."""
    offsets = states.tool - states.positions[0, 0]
    level = np.flatnonzero(offsets[:, 0] > 0)
    if not len(level):
        return None
    _, sideways, up = offsets[level[0]]
    return "over" if up > 0.09 else "left" if sideways > 0 else "right"


def share_going(style, run):
    simulator = Simulator(run.task, run.robot)
    with Worker(simulator) as worker:
        rollouts = evaluate(worker, run.policy, simulator.starts(Purpose.EVALUATION, 0, 100))
        return np.mean([way_past_post(rollout.states) == style for rollout in rollouts])


def row(name, options):
    seeds = options.seeds or CASES[name].seeds
    runs = [load_run(trained(name, seed, options)) for seed in seeds]
    verdicts, style = [run.record.verdict for run in runs], CASES[name].style

    def percents(rates):
        return ", ".join("–" if rate is None else f"{100 * rate:.0f}" for rate in rates)

    cells = [
        f"`{name}`",
        ", ".join(map(str, seeds)),
        percents(verdict.success_rate for verdict in verdicts),
        percents(verdict.cloning_success_rate for verdict in verdicts),
        percents(share_going(style, run) for run in runs) if style else "",
        ", ".join(str(verdict.kept_iteration) for verdict in verdicts),
        ", ".join(f"{verdict.steps / 1000:.0f}" for verdict in verdicts),
        ", ".join(f"{run.record.seconds:.0f}" for run in runs),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument(
        "--seeds", nargs="+", type=int, help="in place of those that the docs report"
    )
    parser.add_argument("--data", type=Path, help=f"a folder with {' and '.join(REAL)}")
    parser.add_argument("--ideal", action="store_true", help="practise without variation")
    with tempfile.TemporaryDirectory() as scratch:
        parser.add_argument("--keep", type=Path, default=Path(scratch))
        options = parser.parse_args()
        print(f"| {' | '.join(HEADINGS)} |\n|{'---|' * len(HEADINGS)}")
        for name in CASES:
            wanted = any(fnmatch(name, pattern) for pattern in options.patterns)
            if wanted and (name not in REAL or options.data):
                print(row(name, options), flush=True)


if __name__ == "__main__":
    main()
