"""The commands that run nodes: `demo`, `record` and `deploy`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from irl_nodes.cli.flags import (
    LayoutFlag,
    PlaceFlag,
    PortFlag,
    RealFlag,
    RobotFlag,
    RunArgument,
    SeedFlag,
    TaskFlag,
    TwistFlag,
    say,
)

if TYPE_CHECKING:
    from irl_sim.state import State

PROGRAMS, PEOPLE = ("scripted", "hesitant"), ("keyboard", "gamepad", "browser", "topic", "hand")
DEMO_EPISODES, DEMO_TRIALS, ANIMATED = 10, 20, 3
TWIST = "teleop/twist"


def demo(
    out: Annotated[
        Path | None, Option(help="A folder for the results [default: irl_demo].")
    ] = None,
) -> None:
    """Record pick_place through the nodes, train, and let the policy drive the simulator."""
    from irl_nodes.nodes.lockstep import record_program
    from irl_nodes.report.animation import Studio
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
    episodes = _deploy_and_score(out / "run", DEMO_TRIALS, seed=1)
    with Studio(run.task, run.robot, width=480) as studio:
        (out / "policy.gif").write_bytes(studio.film(episodes[:ANIMATED]))
    say(f"The first {ANIMATED} of those episodes are in {out / 'policy.gif'}.")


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
            help="keyboard, gamepad or browser. topic: you publish teleop/twist and "
            "teleop/gripper. hand: record only, command nothing. scripted or hesitant: programs "
            "that drive the simulator. [default: scripted, or hand with --real]"
        ),
    ] = None,
    style: Annotated[
        str | None, Option(help="How a program passes an obstacle: left, right or over.")
    ] = None,
    topic: Annotated[
        list[str] | None, Option(help="Also record this topic, such as a camera's. Repeatable.")
    ] = None,
    place: PlaceFlag = None,
    layout: LayoutFlag = "",
    port: PortFlag = 0,
    twist_topic: TwistFlag = TWIST,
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

        kept = record_person(
            real, episodes, task=task, robot=robot, out=str(out), seed=seed,
            topics=",".join(topic or ()),
            **_controls(operator, real, place, layout, port, twist_topic),
        )  # fmt: skip
        say(f"Kept {len(kept)} episode(s). Check them with: irl inspect {out} --task {task}")
    elif real or topic or place:
        raise IrlError(
            f"{operator} drives only the simulator, and takes no --real, --topic or --place; "
            f"use {', '.join(PEOPLE[:-1])} or {PEOPLE[-1]}"
        )
    else:
        from irl_nodes.nodes.lockstep import record_program

        record_program(task, robot, out, operator, episodes, seed, say, style)


def deploy(
    run: RunArgument,
    robot: Annotated[
        str, Option(help="A robot's name or profile to use instead of the run's.")
    ] = "",
    real: RealFlag = False,
    task: Annotated[
        str, Option(help="A task file with your scene's table, topics and frames.")
    ] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Show commands, but send none.")] = False,
    untracked: Annotated[
        str, Option(help="Objects whose poses are given once, with commas between them, or all.")
    ] = "",
    place: PlaceFlag = None,
    operator: Annotated[
        str, Option(help="What you take over with: keyboard, gamepad, browser or topic.")
    ] = "topic",
    corrections: Annotated[
        Path | None, Option(help="Save what you do after taking over in this folder.")
    ] = None,
    layout: LayoutFlag = "",
    port: PortFlag = 0,
    twist_topic: TwistFlag = TWIST,
    episodes: Annotated[
        int | None, Option(min=1, help="Run this many in simulation, unattended, and score them.")
    ] = None,
    harsh: Annotated[
        bool, Option("--harsh", help="Simulate latency, noise, a slow gripper and other friction.")
    ] = False,
    seed: SeedFlag = 0,
) -> None:
    """Start policy_node, disarmed, on the simulator or on the real arm."""
    from irl_nodes.nodes.console import deploy_live
    from irl_sim.errors import IrlError

    if episodes and (real or dry_run or place or corrections):
        raise IrlError(
            "--episodes runs unattended, so it does not go with --real, --dry-run, --place or "
            "--corrections"
        )
    if real and harsh:
        raise IrlError("--harsh is for the simulator")
    typed = [word for one in place or () for word in one.split()[:1]]
    untracked = untracked if untracked == "all" else ",".join([untracked, *typed])
    scene = {"robot": robot, "task": task, "untracked": untracked}
    if episodes:
        _deploy_and_score(run, episodes, seed, harsh, **scene)
    else:
        deploy_live(
            real, run=str(run), seed=seed, harsh=harsh, dry_run=dry_run, out=str(corrections or ""),
            **scene, **_controls(operator, real, place, layout, port, twist_topic),
        )  # fmt: skip


def _controls(
    operator: str, real: bool, place: list[str] | None, layout: str, port: int, twist_topic: str
) -> dict[str, Any]:
    """The nodes' parameters for a person's device and typed-in poses."""
    from irl_sim.errors import IrlError

    if place and not real:
        raise IrlError("--place is for --real; the simulator places its objects itself")
    return {
        "operator": operator,
        "place": ";".join(place or ()),
        "layout": layout,
        "port": port,
        "twist_topic": twist_topic,
    }


def _deploy_and_score(
    run: Path, episodes: int, seed: int, harsh: bool = False, **scene: str
) -> "list[State]":
    from irl_nodes.nodes.lockstep import deploy_episodes
    from irl_nodes.progress import tracked
    from irl_nodes.runs.folder import load_run
    from irl_sim.success import succeeded

    task = load_run(run).task
    done = list(tracked(deploy_episodes(run, episodes, seed, harsh, **scene), episodes, "episodes"))
    rate = sum(bool(succeeded(task, states)) for states in done) / episodes
    say(f"Success rate through the nodes, in simulation: {rate:.0%} of {episodes} episodes.")
    return done
