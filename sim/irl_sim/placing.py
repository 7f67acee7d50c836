"""A lab's own scene: its table, and poses that are typed in or touched with the tool.

A pose is the position and quaternion of the object's centre, in the base frame.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from irl_sim import files
from irl_sim.errors import IrlError
from irl_sim.task import Task, load_task
from irl_sim.urdf import TIP

MOST_TILT = math.radians(20)
FARTHEST = 3.0  # m; more is centimetres or millimetres by mistake


def typed_pose(task: Task, name: str, words: Sequence[str]) -> list[float]:
    """From x and y, then optionally the underside's height above the table and a yaw in degrees."""
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if not (2 <= len(numbers) <= 4 and all(abs(n) < FARTHEST for n in numbers[:3])):
        raise IrlError(f"give {name} as X Y [HEIGHT [YAW]], in metres and degrees")
    x, y, height, yaw = [*numbers, 0.0, 0.0][:4]
    if not math.isfinite(yaw):
        raise IrlError(f"the yaw of {name} is not finite")
    return task.standing_at(name, x, y, height, yaw)


def touched_pose(task: Task, name: str, tool: np.ndarray, rotation: np.ndarray) -> list[float]:
    """Closed fingertips are on the middle of the object's top. A point is where the tool is."""
    body = task.objects[name]
    top = fingertip_height(tool, rotation) if body.size else tool[2]
    return task.standing_at(name, tool[0], tool[1], top - body.extent[2] - task.table_height, 0.0)


def fingertip_height(tool: np.ndarray, rotation: np.ndarray) -> float:
    if rotation[2, 2] > -math.cos(MOST_TILT):
        raise IrlError("touch with the tool pointing straight down")
    return float(tool[2] + TIP * rotation[2, 2])


def copy_task(source: str, out: Path, table_height: float | None, untracked: bool) -> Task:
    """With its comments, and with the files that it names still found."""
    original, file, yaml = load_task(source), files.locate("task", source), YAML()
    if out.exists() and not out.samefile(file):
        raise IrlError(f"{out} exists already; choose another --out")
    yaml.indent(sequence=4, offset=2)
    yaml.width, text = 200, yaml.load(file)
    if table_height is not None:
        position = CommentedSeq([*original.table.position[:2], round(table_height, 4)])
        position.fa.set_flow_style()
        text.setdefault("table", {})["position"] = position
    for name, body in original.objects.items():
        if untracked:
            text["objects"][name]["tracked"] = False
        if body.mesh:
            text["objects"][name]["mesh"] = str(body.mesh)
    for index, line in enumerate(original.features):
        text["features"][index] = line
    if original.path:
        text["path"] = str((file.parent / text["path"]).resolve())
    out.parent.mkdir(parents=True, exist_ok=True)
    yaml.dump(text, out)
    return load_task(out)
