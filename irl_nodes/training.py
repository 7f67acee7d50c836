"""From bags to a run folder. `irl train` and the learner node both call `train_run`."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irl_nodes.learning.settings import Settings
from irl_nodes.lesson import Lesson, from_demonstrations, from_reward
from irl_nodes.progress import time_left
from irl_nodes.runs.evaluation import EPISODES, try_unseen
from irl_nodes.runs.folder import REPORT, Run, require_room, save_run
from irl_nodes.runs.record import Record
from irl_nodes.worker import Worker
from irl_sim.errors import IrlError
from irl_sim.robot import load_robot
from irl_sim.task import load_task

if TYPE_CHECKING:
    from irl_nodes.learning.outcome import Checkpoint, Outcome


@dataclass(frozen=True)
class Request:
    """What the command's flags and the node's parameters ask for."""

    paths: Sequence[Path]
    task: str
    out: Path
    robot: str = "panda"
    reward_from: Path | None = None
    minutes: float | None = None
    overwrite: bool = False
    ideal: bool = False


def train_run(
    request: Request,
    say: Callable[[str], object] = print,
    cancelled: Callable[[], bool] = lambda: False,
    **chosen: Any,
) -> Run:
    """Train until it converges, time is up or it is `cancelled`, and save the best policy.

    `chosen` are fields of `Settings`.
    """
    began = time.monotonic()
    lesson, settings = _prepare(request, chosen, say)

    # torch takes seconds to load, which a mistake in the input should not have to wait for.
    from irl_nodes.arena import ArmArena
    from irl_nodes.assessment import assess, history_rows
    from irl_nodes.learning.loop import Problem, train
    from irl_nodes.report.page import write_report

    def interrupted() -> bool:
        cap = request.minutes
        return cancelled() or (cap is not None and time.monotonic() - began > 60 * cap)

    def report(outcome: "Outcome") -> None:
        left = outcome.iterations_left(settings) * outcome.seconds_per_iteration
        if request.minutes is not None:
            left = min(left, 60 * request.minutes - (time.monotonic() - began))
        say(_progress(outcome.history[-1], left))

    states = [shown.states for shown in (lesson.demonstrations | lesson.corrections).values()]
    arena = ArmArena(lesson.task, lesson.robot, states, lesson.gamma, float(not request.ideal))
    problem = Problem(
        list(lesson.episodes.values()),
        lesson.features,
        arena.encoding,
        lesson.gamma,
        lesson.weights,
        [correction.episode for correction in lesson.corrections.values()],
        lesson.task.repeats,
    )
    with Worker[Any](arena) as worker:
        outcome = train(worker, problem, settings, report, interrupted)
        if not outcome.best.rating.safe:
            raise IrlError(
                "every policy hit the table or a fixture hard, so none was kept; check the task's "
                "table height and tool.workspace, and list features that keep the arm clear"
            )
        say(f"Testing on {EPISODES} unseen starts.")
        tested = try_unseen(worker, outcome.best.policy)
        findings = assess(worker, lesson, outcome, settings, tested)

    record = Record(
        settings=asdict(settings) | {"ideal": request.ideal},
        gamma=lesson.gamma,
        seconds=round(time.monotonic() - began, 1),
        demonstrations=list(lesson.demonstrations),
        corrections=list(lesson.corrections),
        left_out=lesson.left_out,
        reward_from=str(request.reward_from) if request.reward_from else None,
        **findings,
    )
    others = {"cloned": outcome.cloned} if outcome.cloned else {}
    for iteration in record.match.mixture if record.match else ():
        others[f"iteration_{iteration}"] = outcome.history[iteration].policy
    run = Run(lesson.task, lesson.robot, outcome.best.policy, record)
    # Ctrl-C may mean that --out was a mistake, so the earlier run is then left alone.
    replacing = request.overwrite and not cancelled()
    history = history_rows(lesson, outcome, settings)
    here = Path.cwd()
    saved = save_run(request.out, run, others, history, replacing, states[: len(lesson.episodes)])
    say(f"{record.summary()}\nSaved to {saved} after {record.seconds:.0f} s.")
    os.chdir(here)  # which the run may just have replaced
    write_report(saved, tested=tested, simulator=arena)
    say(f"Open {saved / REPORT} to see what was learned.")
    return run


def _prepare(
    request: Request, chosen: dict[str, Any], say: Callable[[str], object]
) -> tuple[Lesson, Settings]:
    try:
        settings = Settings(**chosen)
    except ValueError as error:
        raise IrlError(str(error)) from None
    task, robot = load_task(request.task), load_robot(request.robot)
    if bool(request.paths) == bool(request.reward_from):
        raise IrlError("give either demonstrations (bags, or folders of bags) or --reward-from RUN")
    require_room(request.out, request.overwrite)
    if request.reward_from:
        if settings.algo != Settings.algo:
            raise IrlError("--reward-from learns no reward, so it takes no --algo")
        lesson = from_reward(request.reward_from, task, robot, settings)
        say(f"Learning {task.name} on {robot.name} from the reward in {request.reward_from}.")
        return lesson, settings.without_demonstrations(lesson.task.needs_fingers)
    lesson = from_demonstrations(request.paths, task, robot, settings)
    for bag, reason in lesson.left_out.items():
        say(f"Left out {bag}: {reason}.")
    more = f" and {len(lesson.corrections)} corrections" * bool(lesson.corrections)
    count = len(lesson.episodes)
    say(f"Learning {task.name} from {count} demonstrations{more} with {settings.algo}.")
    return lesson, settings


def _progress(checkpoint: "Checkpoint", left: float) -> str:
    rating = checkpoint.rating
    remarks = [f"{key} {value:.2f}" for key, value in checkpoint.figures.items()]
    remarks += [time_left(left)] * (left > 0) + ["(hit something hard)"] * (not rating.safe)
    return "  ".join([
        f"iteration {checkpoint.iteration:2d}  {checkpoint.seconds:4.0f} s",
        f"{checkpoint.steps:6d} steps  success {rating.score:4.0%} of {rating.episodes:3d}",
        *remarks,
    ])  # fmt: skip
