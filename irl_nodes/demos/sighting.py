"""Which objects bags show, before there is a task that names them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from irl_nodes.demos.frames import links_in
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.resampling import resample
from irl_nodes.demos.storage import POSE, TRANSFORMS, Bag, UnusableBag
from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.state import State
from irl_sim.task import MOST_OBJECTS, ROLES, TOOL, Task

REACH = 1.5  # m from the base
RIDING = 0.01  # m by which the distance to the tool may vary, for a pose that is the arm's own
CHANCES = 3  # bags, as one may be a false start or lose sight of an object
TOPIC_WORDS = {"sim", "objects", "pose", "pose_stamped", "poses"}

# An object's name to the keys that say where its pose is.
Sources = dict[str, dict[str, str]]


def find_objects(bags: Sequence[Path], robot: Robot) -> Sources:
    """Every pose topic and every outermost frame in the first bag that may be a thing in reach."""
    found = {
        name: source
        for name, source in _candidates(bags[0], robot).items()
        if any(_is_a_thing(bag, {name: source}, robot) for bag in bags[:CHANCES])
    }
    if not found:
        watch(bags[0], {}, robot)  # it may be the joints that are at fault
        raise IrlError(
            f"{bags[0]} shows no object's pose within reach; the task `motion` needs none"
        )
    if len(found) > MOST_OBJECTS:
        raise IrlError(f"{bags[0]} shows over {MOST_OBJECTS} objects: {', '.join(found)}")
    return found


def watch_all(
    bags: Sequence[Path], sources: Sources, robot: Robot
) -> tuple[list[State], dict[Path, str]]:
    """The episodes, and why any bag is left out."""
    episodes, left_out = [], {}
    for bag in bags:
        try:
            episodes.append(watch(bag, sources, robot))
        except UnusableBag as error:
            left_out[bag] = str(error)
    if not episodes:
        raise IrlError(f"{bags[0]}: {left_out[bags[0]]}")
    return episodes, left_out


def watch(bag: Path, sources: Sources, robot: Robot) -> State:
    """The states as recorded. Each object is a point, so nothing counts as held or carried."""
    point: dict[str, Any] = {"shape": "point", "start": {"x": 0, "y": 0}}
    task = Task.model_validate({
        "name": "any",
        "time_limit": 1,
        "tool": {"gripper": "free" if robot.finger_joints else "closed"},
        "objects": {name: point | source for name, source in sources.items()},
        "success": ["closed()"],
    })  # fmt: skip
    return resample(read_bag(bag, task, robot), task, robot)


def _is_a_thing(bag: Path, source: Sources, robot: Robot) -> bool:
    try:
        states = watch(bag, source, robot)
    except UnusableBag:
        return False
    place = states.positions[:, 0]
    rides = np.ptp(np.linalg.norm(place - states.tool, axis=-1)) < RIDING
    return bool(not rides and np.linalg.norm(place[0]) < REACH)


def _candidates(path: Path, robot: Robot) -> Sources:
    with Bag(path) as bag:
        topics = sorted(topic for topic, kind in bag.types.items() if kind == POSE)
        trees = [topic for topic, kind in bag.types.items() if kind == TRANSFORMS]
        parents = {
            child: parent
            for *_, message in bag.messages(trees)
            for parent, child, *_ in links_in(message)
        }
    links = {link.get("name") for link in robot.model().findall("link")}
    sources: Sources = {}
    for topic in topics:
        words = [word for word in topic.split("/") if word and word not in TOPIC_WORDS]
        name = _fresh_name(words[-1] if words else "thing", sources)
        sources[name] = {} if topic.endswith(f"/objects/{name}/pose") else {"topic": topic}
    for frame in sorted(set(parents) - set(parents.values()) - links - set(sources)):
        sources[_fresh_name(frame.rpartition("/")[2], sources)] = {"frame": frame}
    return sources


def _fresh_name(word: str, taken: Sources) -> str:
    name = re.sub(r"\W", "_", word, flags=re.ASCII)
    name = name if name[:1].isalpha() else f"thing_{name}"
    while name in (*taken, TOOL, *ROLES):
        name += "_2"
    return name
