"""The commands that need no ROS: `inspect`, `train`, `eval` and `export`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from irl_nodes.cli.flags import JsonFlag, RobotFlag, RunArgument, SeedFlag, TaskFlag, say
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
    paths: Annotated[
        list[Path] | None, Argument(help="Bags, or folders of bags. One bag is one episode.")
    ] = None,
    robot: RobotFlag = "panda",
    seed: SeedFlag = 0,
    minutes: Annotated[
        float | None, Option(min=0, help="Stop after this long at the latest.")
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Never fit the policy to demonstrated actions.")
    ] = False,
    algo: Annotated[str, Option(help=f"One of {', '.join(ALGORITHMS)}.")] = Settings.algo,
    reward_from: Annotated[
        Path | None, Option(help="Use this run's reward instead of demonstrations.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier run.")] = False,
    ideal: Annotated[
        bool, Option("--ideal", help="Practise without latency, lag, noise or varied objects.")
    ] = False,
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
