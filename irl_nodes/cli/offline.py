"""The commands that lead from bags to a policy. None of them needs ROS."""

import gc
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from irl_nodes.cli.flags import (
    BagsArgument,
    IdealFlag,
    JsonFlag,
    MinutesFlag,
    RobotFlag,
    RunArgument,
    ScratchFlag,
    SeedFlag,
    TaskFlag,
    say,
)
from irl_nodes.learning.settings import ALGORITHMS, Settings


def inspect(
    paths: Annotated[list[Path], Argument(help="Bags, or folders of bags.")],
    task: Annotated[
        str | None, Option(help="Also check that each episode shows this task.")
    ] = None,
    robot: Annotated[
        str | None, Option(help="Also check this robot's limits [default: panda, with --task].")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say which episodes to record again, and why. Recovers what a dead recorder left open."""
    from irl_nodes.demos import inspection
    from irl_sim.robot import load_robot
    from irl_sim.task import load_task

    arm = load_robot(robot or "panda") if task or robot else None
    result = inspection.inspect(paths, load_task(task) if task else None, arm)
    if as_json:
        say(json.dumps(asdict(result)))
    else:
        from irl_nodes.cli.tables import show_inspection

        show_inspection(result)


def train(
    task: TaskFlag,
    out: Annotated[Path, Option(help="The run folder to write.")],
    paths: BagsArgument = None,
    robot: RobotFlag = "panda",
    seed: SeedFlag = 0,
    minutes: MinutesFlag = None,
    from_scratch: ScratchFlag = False,
    algo: Annotated[str, Option(help=f"One of {', '.join(ALGORITHMS)}.")] = Settings.algo,
    reward_from: Annotated[
        Path | None, Option(help="Use this run's reward instead of demonstrations.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier run.")] = False,
    ideal: IdealFlag = False,
    optimiser: Annotated[str, Option(help="sac or trpo.")] = Settings.optimiser,
    projection: Annotated[
        str, Option(help="Apprenticeship's step: hull or two-point.")
    ] = Settings.projection,
    states_only: Annotated[
        bool, Option("--states-only", help="Hide the actions from GAIL's discriminator.")
    ] = False,
    entropy: Annotated[
        float, Option(help="The weight λ of the policy's entropy.")
    ] = Settings.entropy,
    gamma: Annotated[
        float | None, Option(help="The discount per step [default: from the episodes' length].")
    ] = None,
) -> None:
    """Learn a reward and a policy from demonstrations. Ctrl-C keeps the best policy so far."""
    from irl_nodes.interrupt import stop_requests
    from irl_nodes.training import Request, train_run

    request = Request(paths or [], task, out, robot, reward_from, minutes, overwrite, ideal)
    with stop_requests() as stop:
        train_run(
            request, say, stop.is_set, algo=algo, seed=seed, from_scratch=from_scratch,
            optimiser=optimiser, projection=projection, states_only=states_only,
            entropy=entropy, gamma=gamma,
        )  # fmt: skip
    gc.freeze()  # or leaving would spend most of a second on collecting torch's modules


def sweep(
    task: Annotated[
        list[str], Option(help="A task, or TASK=BAGS for one with bags of its own. Repeatable.")
    ],
    out: Annotated[Path, Option(help="The folder for the runs. Those in it are not repeated.")],
    paths: BagsArgument = None,
    algo: Annotated[
        list[str] | None, Option(help=f"Repeatable [default: {Settings.algo}].")
    ] = None,
    seeds: Annotated[int, Option(min=1, max=1000, help="How many, counting up from --seed.")] = 3,
    seed: SeedFlag = 0,
    robot: RobotFlag = "panda",
    from_scratch: ScratchFlag = False,
    ideal: IdealFlag = False,
    minutes: MinutesFlag = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Runs at once [default: one for two cores].")
    ] = None,
    ray: Annotated[str | None, Option(help="Train on the Ray cluster at this address.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Train every task with every method and seed, and compare them in one table."""
    from irl_nodes.cli.sweeping import run_sweep
    from irl_nodes.cli.tables import show_sweep
    from irl_nodes.sweep.trials import plan, subjects_of
    from irl_sim.errors import IrlError

    algos = list(dict.fromkeys(",".join(algo or [Settings.algo]).split(",")))
    try:
        for one in algos:
            Settings(one, from_scratch=from_scratch)
    except ValueError as error:
        raise IrlError(str(error)) from None
    flags = ["--from-scratch"] * from_scratch + ["--ideal"] * ideal
    flags += [] if minutes is None else ["--minutes", str(minutes)]
    subjects = subjects_of(task, paths or [], robot, flags)
    with redirect_stdout(sys.stderr):  # for progress, and for Ray announcing that a worker has died
        rows = run_sweep(plan(subjects, algos, range(seed, seed + seeds), out), ray, jobs)
    say(json.dumps({"runs": rows})) if as_json else show_sweep(rows)
    if any("error" in row for row in rows):
        raise Exit(1)


def evaluate(
    run: RunArgument,
    episodes: Annotated[
        int | None, Option(min=1, help="[default: 100, or one for each bag of --starts]")
    ] = None,
    seed: SeedFlag = 0,
    starts: Annotated[
        Path | None, Option(help="Start from the first state of each bag here.")
    ] = None,
    save: Annotated[Path | None, Option(help="Add each rollout to this folder as a bag.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure a run's success in the simulator, on starts that training never used."""
    from irl_nodes.cli.scoring import score_run

    result = score_run(run, episodes, seed, starts, save)
    if as_json:
        say(json.dumps(result))
    else:
        say(
            f"Success in simulation: {result['success_rate']:.0%} of {result['episodes']} episodes."
        )
        if result["hard_hits"]:
            say(f"The arm hit the table or a fixture hard in {result['hard_hits']} of them.")


def report(
    run: RunArgument,
    out: Annotated[Path | None, Option(help="[default: report.html in the run]")] = None,
) -> None:
    """Write a page that shows what a run has learned. It opens offline, in any browser."""
    from irl_nodes.report.page import write_report

    say(f"Wrote {write_report(run, out)}.")


def export(
    run: RunArgument,
    out: Annotated[Path | None, Option(help="[default: policy.onnx in the run]")] = None,
) -> None:
    """Write a run's policy as ONNX."""
    from irl_nodes.runs.export import write_onnx
    from irl_nodes.runs.folder import EXPORTED, load_run

    out = out or run / EXPORTED
    write_onnx(load_run(run), out)
    say(f"Wrote {out}.")
