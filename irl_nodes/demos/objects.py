"""Where a bag has the task's objects: on their topics or in `/tf`, in whatever frame."""

import numpy as np

from irl_nodes.demos.clock import Arrivals, Clock
from irl_nodes.demos.frames import Frames, is_named, links_in
from irl_nodes.demos.series import Series
from irl_nodes.demos.storage import TRANSFORMS, Bag
from irl_nodes.demos.tables import WHEN, Tables
from irl_sim.robot import Robot
from irl_sim.task import Task


def find_poses(
    bag: Bag, tables: Tables, clock: Clock, joint_topic: str, task: Task, robot: Robot
) -> dict[str, Series | str]:
    """Each object's poses in the base frame, or why it has none.

    `tables` holds the bag's pose messages, by topic and frame.
    """
    base = robot.base_frame
    sightings = {
        name: _on_topic(name, tables, clock, joint_topic, task, base) for name in task.objects
    }
    # Transforms can be most of a bag's messages, so they are read only if they are needed.
    frames = (
        Frames()
        if all(list(seen) == [base] for seen in sightings.values())
        else _frames(bag, clock)
    )
    found: dict[str, Series | str] = {}
    for name, seen in sightings.items():
        wanted = task.objects[name].frame or name
        if not seen and (frame := frames.find(wanted)) and frame in frames.links:
            seen = {frame: frames.origin(frame)}
        elif not seen and (fixed := task.fixed_pose(name)):
            seen = {base: Series(np.zeros(1), np.array([fixed]))}
        topics = ", ".join(sorted({topic for topic, _ in tables})) or "no topic"
        found[name] = (
            _in_base_frame(name, seen, frames, base)
            if seen
            else (
                f"it has no pose on {task.pose_topic(name)}, nor a frame {wanted} in /tf; "
                f"it has poses on: {topics}"
            )
        )
    return found


def _on_topic(
    name: str, tables: Tables, clock: Clock, joint_topic: str, task: Task, base: str
) -> dict[str, Series]:
    """By frame. Of several topics that fit, that in the joints' namespace is taken."""
    wanted = task.objects[name].topic or task.pose_topic(name).removeprefix("objects/")
    namespace = joint_topic.rpartition("/")[0]
    fitting = sorted(topic for topic, _ in tables if is_named(topic, wanted))
    best = max(fitting, key=lambda t: (t.startswith(f"{namespace}/"), -len(t)), default=None)
    seen = {
        frame.lstrip("/") or base: _poses(tables.rows((topic, frame), 7), clock)
        for topic, frame in tables
        if topic == best
    }
    return {frame: poses for frame, poses in seen.items() if poses}


def _in_base_frame(name: str, seen: dict[str, Series], frames: Frames, base: str) -> Series | str:
    parts = []
    for frame, poses in seen.items():
        converted = poses if frames.is_same(frame, base) else frames.convert(poses, frame, base)
        if converted is None:
            return (
                f"the pose of {name} is in the frame {frame}, not in {base}, and the bag's /tf and "
                "/tf_static do not link the two"
            )
        parts.append(np.column_stack([converted.times, converted.values]))
    rows = np.vstack(parts)
    return Series.cleaned(rows[:, 0], rows[:, 1:])


def _frames(bag: Bag, clock: Clock) -> Frames:
    tables, frames = Tables(), Frames()
    topics = [topic for topic, kind in bag.types.items() if kind == TRANSFORMS]
    for _, order, arrival, message in bag.messages(topics):
        for parent, child, header, values in links_in(message):
            tables.add((parent, child), order, arrival, header, values)
    for parent, child in sorted(tables, key=lambda key: len(tables[key])):
        if poses := _poses(tables.rows((parent, child), 7), clock):
            frames.links[child] = parent, poses
    return frames


def _poses(rows: np.ndarray, clock: Clock) -> Series:
    return Series.cleaned(clock.times(Arrivals(*rows.T[:WHEN])), rows[:, WHEN:])
