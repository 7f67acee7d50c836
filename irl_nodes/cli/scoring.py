"""The work of `irl eval`."""

from itertools import cycle, islice
from pathlib import Path
from typing import Any

from irl_nodes.demos.loading import load_starts
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.demos.writer import make_folder
from irl_nodes.progress import tracked
from irl_nodes.runs.evaluation import EPISODES, Simulator, evaluate
from irl_nodes.runs.folder import load_run
from irl_nodes.worker import Worker
from irl_sim.starts import Purpose


def score_run(
    path: Path, episodes: int | None, seed: int, bags: Path | None, save: Path | None
) -> dict[str, Any]:
    run = load_run(path)
    simulator = Simulator(run.task, run.robot)
    if bags:
        starts = load_starts(bags, run.task, run.robot)
        starts = list(islice(cycle(starts), episodes or len(starts)))
    else:
        starts = simulator.starts(Purpose.EVALUATION, seed, episodes or EPISODES)
    if save:
        make_folder(save)
    successes, hard_hits = [], 0
    with Worker(simulator) as worker:
        for rollout in tracked(evaluate(worker, run.policy, starts), len(starts), "episodes"):
            successes.append(rollout.success)
            hard_hits += rollout.hit_hard
            if save:
                write_episode(save, run.task, run.robot, rollout.states)
    return {
        "task": run.task.name,
        "episodes": len(successes),
        "success_rate": sum(successes) / len(successes),
        "hard_hits": hard_hits,
        "successes": successes,
    }
