"""The task around a motion's path: its table, regions, time limit and features."""

from collections.abc import Sequence

import numpy as np

from irl_nodes.demos.storage import UnusableBag
from irl_sim.kinematics import turn_between
from irl_sim.path import AS_LENGTHS, LEVER, ToolPath
from irl_sim.restaging import lowered_table
from irl_sim.robot import Robot
from irl_sim.shadow import Shadow
from irl_sim.state import STEP, Reading
from irl_sim.task import AXES, LONGEST_TIME_LIMIT, Region, Task

START_MARGIN, WORKSPACE_MARGIN, FLOOR_MARGIN = 0.02, 0.1, 0.005  # m
TABLE_MARGIN = 0.005  # m
FEATURE_SCALES = 0.01, 0.04  # m: the least and the most
SPARE_TIME = 3.0  # s, and half the path's own


def with_path(task: Task, robot: Robot, path: ToolPath, shown: Sequence[Reading]) -> Task:
    time_limit = float(np.ceil(1.5 * len(path) * STEP + SPARE_TIME))
    if time_limit > LONGEST_TIME_LIMIT:
        raise UnusableBag(
            f"the motion takes {len(path) * STEP:.0f} s, and the limit is "
            f"{(LONGEST_TIME_LIMIT - SPARE_TIME) / 1.5:.0f} s; record it in parts"
        )
    tools, rotations = robot.chain.pose(np.array([readings.joints for readings in shown]))
    table = _table_below(task, robot, shown, float(tools[..., 2].min()))
    heights = tools - [0, 0, table]
    workspace = _bounds(heights.reshape(-1, 3), WORKSPACE_MARGIN)
    floor = min(task.tool.workspace.z[0], heights[..., 2].min() - FLOOR_MARGIN)
    workspace[0, 2] = max(workspace[0, 2], floor)
    start = _bounds(heights[:, 0], START_MARGIN).clip(*workspace)
    gripper = "free" if np.ptp(path.is_open * 1) else "open" if path.is_open[0] else "closed"
    tool = {"start": _region(start), "workspace": _region(workspace), "gripper": gripper}

    # An axis along which the episodes agree closely is held to closely.
    errors = [tools - path.positions, LEVER * turn_between(path.rotations, rotations)]
    spreads = np.sqrt(np.square(np.concatenate(errors, -1)).mean((0, 1))).clip(*FEATURE_SCALES)
    scales = spreads / AS_LENGTHS
    features = ["on_path(0.1)", "on_path(0.03)"]
    features += [
        f"follows({a}, {s:.2g})" for a, s in zip(AXES, scales, strict=True) if a in task.tool.axes
    ]
    features += ["grips_as_shown()"] * (gripper == "free")
    return lowered_table(task, table).model_copy(
        update={
            "path": path,
            "time_limit": time_limit,
            "tool": task.tool.model_copy(update=tool),
            "features": (*features, *task.features),
        }
    )


def _table_below(task: Task, robot: Robot, shown: Sequence[Reading], lowest: float) -> float:
    """The table's height, lowered if the real arm went where the task file has the table."""
    shadow = Shadow(task, robot)
    gaps = [shadow.above_table(joints) for readings in shown for joints in readings.joints[::2]]
    shadow.close()
    return min(task.table_height + min(min(gaps) - TABLE_MARGIN, 0), lowest)


def _bounds(points: np.ndarray, margin: float) -> np.ndarray:
    return np.array([points.min(0) - margin, points.max(0) + margin]).round(4)


def _region(bounds: np.ndarray) -> Region:
    return Region(**dict(zip("xyz", bounds.T.tolist(), strict=True)))
