"""The commands for an arm and a task of one's own: `profile`, `task`, `scene` and `doctor`."""

from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from xml.etree import ElementTree

from typer import Argument, Exit, Option

from irl_nodes.cli.flags import RealFlag, RobotFlag, SeedFlag, say

if TYPE_CHECKING:
    from irl_nodes.nodes.checkup import Finding
    from irl_sim.task import Task

PACKAGES = {"numpy": "", "pybullet": "", "rosbags": "", "torch": "needed only for training"}


def profile(
    out: Annotated[Path, Option(help="The profile to write. A copy of the model goes beside it.")],
    model: Annotated[str | None, Argument(help="A URDF or xacro file, or package://…")] = None,
    real: Annotated[bool, Option("--real", help="Take the model from the running driver.")] = False,
    topic: Annotated[str, Option(help="Where the driver has it.")] = "robot_description",
    arg: Annotated[list[str] | None, Option(help="A xacro argument, as name:=value.")] = None,
    base_frame: Annotated[str | None, Option(help="The link that poses are given in.")] = None,
    tool_link: Annotated[str | None, Option(help="The flange, with z pointing out of it.")] = None,
    gripper: Annotated[bool, Option(help="Simulate the model's gripper, or a generic one.")] = True,
) -> None:
    """Write a first robot profile from the arm's model."""
    from irl_sim import profiling, urdf
    from irl_sim.errors import IrlError

    if bool(model) == real:
        raise IrlError("give either a URDF or xacro file, or --real")
    if model:
        if not (file := urdf.find(model, Path()) if "://" in model else Path(model).expanduser()):
            raise IrlError(f"{model} is not found; source the workspace that has its package")
        arguments = dict(one.partition(":=")[::2] for one in arg or ())
        described = profiling.expand(file, arguments)
    else:
        from irl_nodes.nodes.checkup import fetch_description

        described = urdf.with_meshes_found(ElementTree.fromstring(fetch_description(topic)), Path())
    saved = profiling.write_profile(described, out, base_frame, tool_link, gripper)
    say(f"Wrote {out} and {saved}. Go through the lines marked `check`.")


def task(
    source: Annotated[
        str, Argument(help="A built-in task's name, a task file, or a folder of bags.")
    ],
    out: Annotated[Path, Option(help="The task file to write.")],
    table_height: Annotated[
        float | None, Option(min=-3, max=3, help="Of its top, in metres above the robot's base.")
    ] = None,
    touch: Annotated[
        bool, Option("--touch", help="Take that from the closed fingertips, which now rest on it.")
    ] = False,
    untracked: Annotated[
        bool, Option("--untracked", help="Poses are typed in or touched, not tracked.")
    ] = False,
    robot: RobotFlag = "panda",
    real: RealFlag = False,
) -> None:
    """Write a commented task file of your own, from another or from demonstrations."""
    from irl_sim import authoring, files
    from irl_sim.errors import IrlError
    from irl_sim.placing import fingertip_height

    from_bags = source not in files.built_in("task") and _may_be_bags(Path(source))
    if touch and table_height is not None:
        raise IrlError("give either --table-height or --touch")
    if touch:
        from irl_nodes.nodes.checkup import tool_pose

        table_height = fingertip_height(*tool_pose(real, "motion" if from_bags else source, robot))
    if from_bags:
        written = _draft(Path(source), robot, table_height, untracked, out)
    else:
        written = authoring.copy_task(source, out, table_height, untracked)
    say(f"Wrote {out}, with the table's top at z = {written.table_height:.3f} m.")
    if from_bags:
        say(f"It takes the task to be: {' and '.join(written.success)}.")
        say("Go through the lines marked `check`, and look at it with `irl scene`.")


def scene(
    task: Annotated[str, Argument(help="A built-in task's name, or a task file.")],
    out: Annotated[Path | None, Option(help="[default: <the task's name>_scene.png]")] = None,
    robot: RobotFlag = "panda",
    seed: SeedFlag = 0,
) -> None:
    """Draw a task: one of its starts, and where everything may start."""
    from irl_nodes.report.scene import save_scene
    from irl_sim.robot import load_robot
    from irl_sim.task import load_task

    out = out or Path(f"{Path(task).stem}_scene.png")
    save_scene(load_task(task), load_robot(robot), seed, out)
    say(f"Wrote {out}.")


def doctor(
    robot: RobotFlag = "panda",
    task: Annotated[str, Option(help="Also check this task's objects and table.")] = "motion",
    real: RealFlag = False,
    sim: Annotated[bool, Option("--sim", help="Check a running sim_node instead.")] = False,
) -> None:
    """Check the installation and, with --real, a live arm. Nothing is moved."""
    findings = list(_installation(task, robot))
    if (real or sim) and not any(problem for _, problem, _ in findings):
        from irl_nodes.nodes.checkup import examine_arm

        findings += examine_arm(real, task, robot)
    for what, problem, seen in findings:
        say(f"{'FAIL' if problem else 'ok':4}  {what}: {problem or seen}")
    if any(problem for _, problem, _ in findings):
        raise Exit(1)
    say("All is well." + " Add --real to check the arm too." * (not (real or sim)))


def _may_be_bags(path: Path) -> bool:
    from irl_nodes.demos.finding import STORAGE_SUFFIXES

    return path.is_dir() or path.name.endswith(STORAGE_SUFFIXES)


def _draft(bags: Path, robot: str, table: float | None, untracked: bool, out: Path) -> "Task":
    from irl_nodes.demos.drafting import Draft
    from irl_sim import authoring, files
    from irl_sim.robot import load_robot

    files.require_new(out)
    draft = Draft([bags], load_robot(robot), table)
    for bag, reason in draft.left_out.items():
        say(f"Left out {bag}: {reason}.")
    described = draft.described
    for body in described["objects"].values() if untracked else ():
        body["tracked"] = False
    return authoring.write_task(described, "Drafted from demonstrations.", draft.doubts, out)


def _installation(task: str, robot: str) -> "Iterator[Finding]":
    for package, optional in PACKAGES.items():
        try:
            yield package, None, version(package)
        except PackageNotFoundError:
            yield package, None if optional else "not installed", f"not installed; {optional}"
    absent = 'not found; source a ROS 2, or without one run `pip install ".[ros]"`'
    yield "ROS 2", None if find_spec("rclpy") else absent, "rclpy is there"

    import numpy as np

    from irl_sim.errors import IrlError
    from irl_sim.robot import load_robot
    from irl_sim.starts import draw_start
    from irl_sim.task import load_task
    from irl_sim.world import World

    try:
        scene, arm = load_task(task), load_robot(robot)
        World(scene, arm).reset(draw_start(scene, arm, np.random.default_rng(0)))
    except IrlError as error:
        yield "simulator", str(error), ""
    else:
        yield "simulator", None, f"{arm.name} loads, with {len(arm.joints)} joints"
