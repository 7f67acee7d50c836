"""The features that a task can list. Each lies in [0, 1], and more of it is never worse.

A `scale` is the distance (m) at which a feature has fallen to 1/e. Listing one feature at several
scales gives a reward that both pulls from afar and is exact up close.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from irl_sim.path import AS_LENGTHS
from irl_sim.scene import Scene
from irl_sim.task import AXES
from irl_sim.urdf import TIP

HEADROOM = 0.035  # m by which a load is to clear its base on the way there


def near(scene: Scene, a: str, b: str, scale: float) -> np.ndarray:
    """a is close to b."""
    return np.exp(-scene.distance(a, b) / scale)


def held(scene: Scene, name: str) -> np.ndarray:
    """The fingers have closed on the object."""
    return scene.held(name)


def ready_to_grasp(scene: Scene, name: str) -> np.ndarray:
    """The tool is straight above the object with the fingers wide enough, or already holds it."""
    aim = np.exp(-np.linalg.norm(scene.offset("tool", name)[..., :2], axis=-1) / 0.04)
    wide = (scene.opening / scene.size(name)[:2].max() - 0.5).clip(0, 0.5) * 2
    return np.maximum(scene.held(name), aim * wide * near(scene, "tool", name, 0.2))


def square_to(scene: Scene, name: str) -> np.ndarray:
    """The fingers are turned to close across the object, or already hold it."""
    return np.maximum(scene.held(name), np.exp(-np.abs(scene.turn(name)) / 0.35))


def lifted(scene: Scene, name: str, height: float) -> np.ndarray:
    """The object's underside is `height` above the table, or on its way there."""
    return _raised(scene, name, height)


def carried_near(scene: Scene, name: str, place: str, scale: float) -> np.ndarray:
    """The object is held, and close to the place."""
    return scene.held(name) * near(scene, name, place, scale)


def on_top(scene: Scene, top: str, bottom: str, scale: float) -> np.ndarray:
    """`top` is close to where it would rest on `bottom`, and high enough to get there."""
    rise = scene.rise(top, bottom)
    miss = scene.offset(bottom, top) - [0, 0, rise]
    seat = max(scene.observer.task.seat(top, bottom), 0.01)
    play = max((scene.size(bottom)[:2].min() - scene.size(top)[:2].max()) / 2, 0.01)
    # The straight way grazes `bottom`, which a late arm or a rough pose turns into a knock.
    headroom = (np.linalg.norm(miss[..., :2], axis=-1) - play).clip(0, HEADROOM)
    return np.exp(-np.linalg.norm(miss, axis=-1) / scale) * _raised(scene, top, seat + headroom)


def left_on(scene: Scene, top: str, bottom: str, scale: float) -> np.ndarray:
    """`top` is on top of `bottom`, and the fingers are open."""
    return on_top(scene, top, bottom, scale) * _let_go(scene, top)


def left_at(scene: Scene, name: str, place: str, scale: float) -> np.ndarray:
    """The object is at the place, and the fingers are open."""
    return near(scene, name, place, scale) * _let_go(scene, name)


def behind(scene: Scene, name: str, place: str, scale: float) -> np.ndarray:
    """The tool is where it would push the object towards the place, or the object is there."""
    spot = scene.offset("tool", name) - _heading(scene, name, place) * (
        scene.size(name)[0] / 2 + 0.02
    )
    arrived = np.exp(-np.square(scene.distance(name, place) / 0.04))
    poised = arrived + (1 - arrived) * np.exp(-np.linalg.norm(spot, axis=-1) / scale)
    # The straight way to the far side would ram the object from above.
    return poised * _off_top(scene, name)


def pushed_near(scene: Scene, name: str, place: str, scale: float) -> np.ndarray:
    """The object is close to the place, and the tool is not pressing on it from above."""
    return near(scene, name, place, scale) * _off_top(scene, name)


def clear_of(scene: Scene, name: str, margin: float) -> np.ndarray:
    """The hand is at least `margin` away from the object's bounding box."""
    offset, half = scene.offset(name, "tool"), scene.size(name) / 2
    sideways = (
        np.abs(offset[..., :2]) - half[:2] - np.divide(scene.observer.robot.gripper.footprint, 2)
    )
    gaps = np.concatenate([sideways, offset[..., 2:] - half[2] - TIP], -1).clip(min=0)
    return (np.linalg.norm(gaps, axis=-1) / margin).clip(max=1)


def upright(scene: Scene, name: str) -> np.ndarray:
    """The object stands on the table as it was put there."""
    return np.exp(-np.abs(scene.height(name) - scene.size(name)[2] / 2) / 0.02)


def not_left_of(scene: Scene, obstacle: str, place: str) -> np.ndarray:
    """The tool is not passing the obstacle on the left, seen on the way to the place."""
    passing, left, high = _passing(scene, obstacle, place)
    return 1 - passing * left * (1 - high)


def not_right_of(scene: Scene, obstacle: str, place: str) -> np.ndarray:
    """The tool is not passing the obstacle on the right."""
    passing, left, high = _passing(scene, obstacle, place)
    return 1 - passing * (1 - left) * (1 - high)


def not_over(scene: Scene, obstacle: str, place: str) -> np.ndarray:
    """The tool is not passing the obstacle at the height of its top, or higher."""
    passing, _, high = _passing(scene, obstacle, place)
    return 1 - passing * high


def gripper_open(scene: Scene) -> np.ndarray:
    """The gap between the fingers, as a share of the widest."""
    return (scene.opening / scene.observer.robot.gripper.width).clip(0, 1)


def slow(scene: Scene, scale: float) -> np.ndarray:
    """The tool moves slowly. Here `scale` is in m/s."""
    return np.exp(-np.linalg.norm(scene.velocity, axis=-1) / scale)


def on_path(scene: Scene, scale: float) -> np.ndarray:
    """The tool is where a motion's path has it, turned the same way, and gripping as shown."""
    miss = np.linalg.norm(scene.path_error * AS_LENGTHS, axis=-1)
    return np.exp(-miss / scale) * (1 + scene.grips_as_shown) / 2


def follows(scene: Scene, axis: str, scale: float) -> np.ndarray:
    """The tool keeps to the path along one axis. About roll, pitch or yaw, `scale` is in rad."""
    # Every feature of a motion needs the tool near the path, so that any weights keep it there.
    return np.exp(-np.abs(scene.path_error[..., AXES.index(axis)]) / scale) * on_path(scene, 0.1)  # type: ignore[arg-type]


def grips_as_shown(scene: Scene) -> np.ndarray:
    """The gripper is open or closed as it was at this point of the path."""
    return scene.grips_as_shown * on_path(scene, 0.1)


def _raised(scene: Scene, name: str, height: float | np.ndarray) -> np.ndarray:
    return ((scene.height(name) - scene.size(name)[2] / 2) / height).clip(0, 1)


def _off_top(scene: Scene, name: str) -> np.ndarray:
    """0 with the fingertips on the object's top face, and 1 well away from it."""
    offset, half = scene.offset(name, "tool"), scene.size(name) / 2
    aside = (np.linalg.norm(offset[..., :2], axis=-1) - half[:2].max()).clip(min=0)
    # A flat object is pushed from just under that face.
    reach = np.clip(0.8 * half[2], 0.005, 0.02)
    return 1 - np.exp(-np.square(np.hypot(aside, offset[..., 2] - half[2] - TIP) / reach))


def _let_go(scene: Scene, name: str) -> np.ndarray:
    return gripper_open(scene) ** 2 * (1 - scene.held(name))


def _heading(scene: Scene, a: str, b: str) -> np.ndarray:
    """The level unit vector from a to b."""
    level = scene.offset(a, b) * [1, 1, 0]
    return level / np.linalg.norm(level, axis=-1, keepdims=True).clip(min=1e-6)


def _passing(scene: Scene, obstacle: str, place: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How much (0 to 1) the tool is abreast of the obstacle, left of it, and high."""
    ahead, offset = _heading(scene, obstacle, place), scene.offset(obstacle, "tool")
    along, lateral = (offset * ahead).sum(-1), np.cross(ahead, offset)[..., 2]
    above = offset[..., 2] - scene.size(obstacle)[2] / 2 + 0.02
    return np.exp(-((along / 0.09) ** 4)), expit(lateral / 0.015), expit(above / 0.01)


LIBRARY: dict[str, Callable[..., np.ndarray]] = {
    feature.__name__: feature
    for feature in (
        near, held, ready_to_grasp, square_to, lifted, carried_near, on_top, left_on, left_at,
        behind, pushed_near, clear_of, upright, not_left_of, not_right_of, not_over, gripper_open,
        slow, on_path, follows, grips_as_shown,
    )
}  # fmt: skip
