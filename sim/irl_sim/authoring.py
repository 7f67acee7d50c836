"""Task files for people to go on with: every section spelled out, each under a comment."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from irl_sim import files
from irl_sim.task import Task, load_task

GUIDE = {
    "time_limit": "Seconds for one attempt.",
    "table": "The middle of its top and its size. Lengths are metres in the robot's base frame:\n"
    "x is away from the robot, y to its left and z up.",
    "tool": "axes: add yaw to turn the hand. gripper: free, open or closed.\n"
    "In a region each side is a range or one number, and z is height above the table.",
    "objects": "shape: box, cylinder, tray, mesh, or point for a place. size: its bounding box.\n"
    "start: where the middle of its underside may be, and its yaw in degrees.\n"
    "fixed: true if it cannot move. tracked: false if its pose is given only once.",
    "moves": "One object on another, in this order. In features, load and base stand for them.",
    "features": "What the reward may care about. Training finds the weights. The numbers are\n"
    "distances: a large one pulls from afar, and a small one is exact up close.",
    "success": "All must hold at the end. They score the policy, and are never its reward.",
}


def copy_task(source: str, out: Path, table_height: float | None, untracked: bool) -> Task:
    """With its own comments, and with the files that it names still found."""
    original, file = load_task(source), files.locate("task", source)
    if not (out.exists() and out.samefile(file)):
        files.require_new(out)
    text = YAML().load(file)
    if source in files.built_in("task"):
        _guide(text, original)
    if table_height is not None:
        position = [*original.table.position[:2], round(table_height, 4)]
        text.setdefault("table", {})["position"] = _styled(position)
    for name, body in original.objects.items():
        if untracked:
            text["objects"][name]["tracked"] = False
        if body.mesh:
            text["objects"][name]["mesh"] = str(body.mesh)
    for index, line in enumerate(original.features):
        text["features"][index] = line
    if original.path:
        text["path"] = str((file.parent / text["path"]).resolve())
    return _save(text, out)


def write_task(
    described: dict[str, Any], heading: str, doubts: dict[tuple[str, ...], str], out: Path
) -> Task:
    """`doubts` say what to check, each by the keys that lead to it."""
    text = _styled(described)
    text.yaml_set_start_comment(heading)
    _guide(text, Task(name=out.stem, **described))
    for (*parents, key), doubt in doubts.items():
        reduce(getitem, parents, text).yaml_add_eol_comment(f"check: {doubt}", key)
    return _save(text, out)


def _guide(text: CommentedMap, task: Task) -> None:
    for place, key in enumerate(["table", "tool"], list(text).index("time_limit") + 1):
        if key not in text:
            text.insert(place, key, CommentedMap())
        for name, value in getattr(task, key).model_dump(mode="json").items():
            text[key].setdefault(name, _styled(value, inline=True))
    for key in text.keys() & GUIDE.keys():
        text.yaml_set_comment_before_after_key(key, before=f"\n{GUIDE[key]}")


def _styled(value: Any, inline: bool = False) -> Any:
    """Numbers and regions on one line, as people write them."""
    if isinstance(value, dict):
        styled: Any = CommentedMap({key: _styled(one, inline) for key, one in value.items()})
        inline = inline or "x" in value or "load" in value
    elif isinstance(value, list):
        styled = CommentedSeq(_styled(one, inline) for one in value)
        inline = not any(isinstance(one, dict) or "(" in str(one) for one in value)
    else:
        return value
    if inline:
        styled.fa.set_flow_style()
    return styled


def _save(text: CommentedMap, out: Path) -> Task:
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 200
    out.parent.mkdir(parents=True, exist_ok=True)
    yaml.dump(text, out, transform=lambda written: written.replace("\n\n\n", "\n\n"))
    return load_task(out)
