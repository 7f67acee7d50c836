"""The commands and their flags."""

import json
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from irl_nodes.learning.settings import ALGORITHMS, Settings

if TYPE_CHECKING:
    from irl_sim.state import State

app = Typer(
    help="Teach a robot arm a task by showing it. Everything is simulated unless you say --real.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
say = partial(print, flush=True)

TaskFlag = Annotated[str, Option(help="A built-in task's name, or a task file.")]
RobotFlag = Annotated[str, Option(help="A built-in robot's name, or a robot profile.")]
RealFlag = Annotated[bool, Option("--real", help="Use the real arm instead of the simulator.")]
SeedFlag = Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same result.")]
StartsFlag = Annotated[Path | None, Option(help="Start from the first state of each bag here.")]
RunArgument = Annotated[Path, Argument(help="A run folder that `irl train` wrote.")]

PROGRAMS, PEOPLE = ("scripted", "hesitant"), ("topic", "hand")
DEMO_EPISODES, DEMO_TRIALS, ANIMATED = 10, 20, 3


@app.command()
def demo(
    out: Annotated[
        Path | None, Option(help="A folder for the results [default: irl_demo].")
    ] = None,
) -> None:
    """Record pick_place through the nodes, train, and let the policy drive the simulator."""
    from irl_nodes.nodes.lockstep import record_program
    from irl_nodes.runs.animation import save_animation
    from irl_nodes.runs.folder import require_room
    from irl_nodes.training import Request, train_run

    names = (Path("irl_demo" if number == 1 else f"irl_demo_{number}") for number in count(1))
    out = out or next(name for name in names if not name.exists())
    require_room(out / "run", overwrite=False, advice="choose another --out")
    say(f"1/3 Recording {DEMO_EPISODES} episodes of a scripted operator, in simulation.")
    bags = record_program("pick_place", "panda", out / "demos", "scripted", DEMO_EPISODES, 0, say)
    say("2/3 Training.")
    run = train_run(Request(bags, "pick_place", out / "run"), say)
    say("3/3 Deploying: policy_node drives sim_node over DDS.")
    episodes = _deploy_and_score(out / "run", "", DEMO_TRIALS, seed=1)
    save_animation(out / "policy.gif", run.task, run.robot, episodes[:ANIMATED])
    say(f"The first {ANIMATED} of those episodes are in {out / 'policy.gif'}.")


@app.command()
def record(
    task: TaskFlag,
    out: Annotated[Path, Option(help="The folder that episodes are added to.")],
    robot: RobotFlag = "panda",
    real: RealFlag = False,
    episodes: Annotated[int, Option(min=1, help="How many to keep.")] = 10,
    seed: SeedFlag = 0,
    operator: Annotated[
        str | None,
        Option(
            help="scripted or hesitant: programs that drive the simulator. topic: you publish "
            "teleop/twist and teleop/gripper. hand: record only, command nothing. "
            "[default: scripted, or hand with --real]"
        ),
    ] = None,
    style: Annotated[
        str | None, Option(help="How a program passes an obstacle: left, right or over.")
    ] = None,
) -> None:
    """Record demonstrations, one bag for each episode."""
    from irl_sim.errors import IrlError, unknown

    operator = operator or ("hand" if real else "scripted")
    if operator not in PROGRAMS + PEOPLE:
        raise IrlError(unknown("operator", operator, PROGRAMS + PEOPLE))
    # Episodes that are added to a folder get new starts, or they would be copies.
    seed += len(list(out.glob("episode_*"))) << 32
    if operator in PEOPLE:
        if style:
            raise IrlError(f"--style is for the programs {' and '.join(PROGRAMS)}")
        from irl_nodes.nodes.console import record_person

        record_person(task, robot, out, real, operator == "topic", episodes, seed, say)
    elif real:
        raise IrlError(
            f"{operator} drives only the simulator; with --real use {' or '.join(PEOPLE)}"
        )
    else:
        from irl_nodes.nodes.lockstep import record_program

        record_program(task, robot, out, operator, episodes, seed, say, style)


@app.command()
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

    request = Request(paths or [], task, out, robot, reward_from, minutes, overwrite)
    with stop_requests() as stop:
        train_run(
            request, say, stop.is_set, algo=algo, seed=seed, from_scratch=from_scratch,
            optimiser=optimiser, projection=projection, states_only=states_only,
            entropy=entropy, gamma=gamma,
        )  # fmt: skip


@app.command("eval")
def evaluate(
    run: RunArgument,
    episodes: Annotated[
        int | None, Option(min=1, help="[default: 100, or one for each bag of --starts]")
    ] = None,
    seed: SeedFlag = 0,
    starts: StartsFlag = None,
    save: Annotated[Path | None, Option(help="Add each rollout to this folder as a bag.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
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


@app.command()
def deploy(
    run: RunArgument,
    robot: Annotated[
        str, Option(help="A robot's name or profile to use instead of the run's.")
    ] = "",
    real: RealFlag = False,
    episodes: Annotated[
        int | None, Option(min=1, help="Run this many in simulation, unattended, and score them.")
    ] = None,
    seed: SeedFlag = 0,
) -> None:
    """Start policy_node, disarmed, on the simulator or on the real arm."""
    from irl_nodes.nodes.console import deploy_live
    from irl_sim.errors import IrlError

    if episodes is None:
        deploy_live(run, robot, real, seed, say)
    elif real:
        raise IrlError("--episodes runs unattended, so it does not go with --real")
    else:
        _deploy_and_score(run, robot, episodes, seed)


def _deploy_and_score(run: Path, robot: str, episodes: int, seed: int) -> "list[State]":
    from irl_nodes.nodes.lockstep import deploy_episodes
    from irl_nodes.runs.folder import load_run
    from irl_sim.success import succeeded

    task = load_run(run).task
    done = list(deploy_episodes(run, robot, episodes, seed))
    rate = sum(bool(succeeded(task, states)) for states in done) / episodes
    say(f"Success rate through the nodes, in simulation: {rate:.0%} of {episodes} episodes.")
    return done
