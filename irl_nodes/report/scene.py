"""A picture of a task: one of its starts, and from above, where everything may start."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from irl_nodes.report.animation import picture
from irl_sim.bodies import colour_of
from irl_sim.errors import IrlError, unknown
from irl_sim.robot import Robot
from irl_sim.starts import Purpose, seeded_starts
from irl_sim.task import Task
from irl_sim.world import World

KINDS = ".png", ".svg", ".pdf", ".jpg"
STARTS = 30


def save_scene(task: Task, robot: Robot, seed: int, out: Path) -> None:
    if out.suffix.lower() not in KINDS:
        raise IrlError(unknown("kind of picture", out.suffix, KINDS))
    starts = seeded_starts(task, robot, Purpose.EVALUATION, seed, STARTS)
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    view, plan = figure.subplots(1, 2)
    view.imshow(picture(World(task, robot, visible=True), starts[0], 640))
    view.set_title(f"{task.name} on {robot.name}: one start", parse_math=False)
    view.set_axis_off()
    plan.set_title(f"From above: where things start, and {STARTS} draws")
    from_above(plan)
    half = np.array([*task.table.size, 0]) / 2
    _box(plan, task.table.position + np.array([-half, half]), "table", color="0.93")
    _box(plan, task.tool.workspace.bounds, "workspace", fill=False, linestyle=":")
    _box(plan, task.tool.start.bounds, "tool", fill=False, linestyle="--")
    for k, (name, body) in enumerate(task.objects.items()):
        half, colour = np.array(body.extent) / 2, colour_of(body, k)
        _box(plan, body.start.bounds + np.array([-half, half]), name, color=colour, alpha=0.3)
        plan.plot(*np.array([start.positions[k, 1::-1] for start in starts]).T, ".", color=colour)
    plan.plot(0, 0, "ko", label="robot's base")
    plan.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    out.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(out)


def from_above(axes: Axes) -> None:
    """As the robot sees its table: plot y, then x."""
    axes.set(xlabel="y (m), to the robot's left", ylabel="x (m), away from it")
    axes.set_aspect("equal", adjustable="datalim")
    axes.invert_xaxis()


def _box(axes: Axes, bounds: np.ndarray, label: str, **style: object) -> None:
    low, high = bounds[:, 1::-1]
    axes.add_patch(Rectangle(low, *(high - low), label=label, **style))  # type: ignore[arg-type]
