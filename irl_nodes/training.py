"""From bags to a run folder. `irl train` and the learner node both call `train_run`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, expectation
from irl_nodes.features.listed import task_features
from irl_nodes.learning.settings import ALGORITHMS, Settings
from irl_nodes.runs.evaluation import EPISODES, evaluate
from irl_nodes.runs.folder import Run, require_room, save_run
from irl_nodes.runs.record import Record, Reward, Term, Verdict
from irl_nodes.worker import Worker
from irl_sim.errors import IrlError, unknown
from irl_sim.robot import Robot
from irl_sim.starts import Purpose
from irl_sim.task import Task

if TYPE_CHECKING:
    from irl_nodes.learning.loop import Checkpoint, Outcome


def train_run(
    paths: Sequence[Path],
    task: Task,
    robot: Robot,
    out: Path,
    settings: Settings,
    minutes: float | None = None,
    overwrite: bool = False,
    say: Callable[[str], object] = print,
    cancelled: Callable[[], bool] = lambda: False,
) -> Run:
    """Train until it converges, `minutes` have passed or it is `cancelled`; keep the best policy."""
    began = time.monotonic()
    if settings.algo not in ALGORITHMS:
        raise IrlError(unknown("algorithm", settings.algo, ALGORITHMS))
    features = task_features(task, robot)
    if settings.linear and not features.names:
        raise IrlError(
            f"{settings.algo} needs features; list some in {task.name}, or use gail or bc"
        )
    require_room(out, overwrite)
    demonstrations, left_out = load_demonstrations(paths, task, robot)
    for bag, reason in left_out.items():
        say(f"Left out {bag}: {reason}.")
    episodes = [demonstration.episode for demonstration in demonstrations.values()]
    say(f"Learning {task.name} from {len(episodes)} demonstrations with {settings.algo}.")
    features = features.normalised(episodes)

    # torch takes seconds to load, which a mistake in the input should not have to wait for.
    from irl_nodes.arena import ArmArena
    from irl_nodes.learning.loop import train

    def interrupted() -> bool:
        return cancelled() or (minutes is not None and time.monotonic() - began > 60 * minutes)

    arena = ArmArena(task, robot, list(demonstrations.values()))
    with Worker[Any](arena) as worker:
        outcome = train(
            worker, episodes, features, arena.encoding, settings,
            lambda checkpoint: say(_progress(checkpoint)), interrupted,
        )  # fmt: skip
        best = outcome.best
        if not best.rating.safe:
            raise IrlError(
                "every policy hit the table or a fixture hard, so none was kept; check the task's "
                "table height and tool.workspace, and list features that keep the arm clear"
            )
        say(f"Testing on {EPISODES} unseen starts.")
        starts = arena.starts(Purpose.EVALUATION, 0, EPISODES)
        rollouts = list(evaluate(worker, best.policy, starts))
        cloned = (
            rollouts if settings.algo == "bc" else list(evaluate(worker, outcome.cloned, starts))
        )

    record = Record(
        settings=asdict(settings),
        gamma=outcome.gamma,
        demonstrations=[str(bag) for bag in demonstrations],
        left_out={str(bag): reason for bag, reason in left_out.items()},
        reward=_reward(outcome, features, episodes) if settings.linear else None,
        verdict=Verdict(
            episodes=len(rollouts),
            success_rate=np.mean([rollout.success for rollout in rollouts]),
            cloning_success_rate=np.mean([rollout.success for rollout in cloned]),
            hard_hits=sum(rollout.hit_hard for rollout in rollouts),
            kept_iteration=best.iteration,
            iterations=outcome.history[-1].iteration,
            converged=outcome.converged,
            steps=outcome.history[-1].steps,
            seconds=round(time.monotonic() - began, 1),
        ),
    )
    run = Run(task, robot, best.policy, record)
    history = [_row(checkpoint, features, settings) for checkpoint in outcome.history]
    saved = save_run(out, run, {"cloned": outcome.cloned}, history, overwrite)
    say(f"{record.summary()}\nSaved to {saved} after {record.verdict.seconds:.0f} s.")
    return run


def _progress(checkpoint: "Checkpoint") -> str:
    rating = checkpoint.rating
    figures = "".join(f"  {key} {value:.2f}" for key, value in checkpoint.figures.items())
    return (
        f"iteration {checkpoint.iteration:2d}  {checkpoint.seconds:4.0f} s  "
        f"{checkpoint.steps:6d} steps  success {rating.score:4.0%} of {rating.episodes:3d}{figures}"
        f"{'' if rating.safe else '  (hit something hard)'}"
    )


def _row(checkpoint: "Checkpoint", features: Features, settings: Settings) -> dict[str, Any]:
    rating = checkpoint.rating
    row = {
        "iteration": checkpoint.iteration,
        "seconds": round(checkpoint.seconds, 2),
        "steps": checkpoint.steps,
        "success_rate": rating.score,
        "episodes": rating.episodes,
        "hit_hard": not rating.safe,
        **checkpoint.figures,
    }
    if settings.linear:
        row |= dict(zip(features.names, checkpoint.weights.tolist(), strict=True))
    return row


def _reward(outcome: "Outcome", features: Features, episodes: Sequence[Episode]) -> Reward:
    """The reward that the kept policy was solved for, or the last if that policy saw none."""
    source = outcome.best if outcome.best.iteration else outcome.history[-1]
    shown = expectation(features, episodes, outcome.gamma)
    columns = np.broadcast_arrays(
        source.weights, features.low, features.span, shown.mean, shown.error
    )
    terms = [
        Term(**dict(zip(Term.model_fields, row, strict=True)))
        for row in np.transpose(columns).tolist()
    ]
    return Reward(
        iteration=source.iteration, features=dict(zip(features.names, terms, strict=True))
    )
