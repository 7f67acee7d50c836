"""The features that a task can list. Each lies in [0, 1], and more of it is never worse.

A `scale` is the distance (m) at which a feature has fallen to 1/e. Listing one feature at several
scales gives a reward that both pulls from afar and is exact up close.
"""

from collections.abc import Callable

import numpy as np

from irl_sim.observation import Scene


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


def lifted(scene: Scene, name: str, height: float) -> np.ndarray:
    """The object's underside is `height` above the table, or on its way there."""
    return ((scene.height(name) - scene.size(name)[2] / 2) / height).clip(0, 1)


def carried_near(scene: Scene, name: str, place: str, scale: float) -> np.ndarray:
    """The object is held, and close to the place."""
    return scene.held(name) * near(scene, name, place, scale)


def on_top(scene: Scene, top: str, bottom: str, scale: float) -> np.ndarray:
    """`top` is off the table, and close to where it would rest on `bottom`."""
    rise = (scene.size(top)[2] + scene.size(bottom)[2]) / 2
    miss = np.linalg.norm(scene.offset(bottom, top) - [0, 0, rise], axis=-1)
    return np.exp(-miss / scale) * lifted(scene, top, max(scene.size(bottom)[2], 0.01))


def left_on(scene: Scene, top: str, bottom: str, scale: float) -> np.ndarray:
    """`top` is on top of `bottom`, and the fingers are open."""
    return on_top(scene, top, bottom, scale) * gripper_open(scene) ** 2 * (1 - scene.held(top))


def gripper_open(scene: Scene) -> np.ndarray:
    """The gap between the fingers, as a share of the widest."""
    return (scene.opening / scene.observer.robot.gripper.width).clip(0, 1)


def slow(scene: Scene, scale: float) -> np.ndarray:
    """The tool moves slowly. Here `scale` is in m/s."""
    return np.exp(-np.linalg.norm(scene.velocity, axis=-1) / scale)


LIBRARY: dict[str, Callable[..., np.ndarray]] = {
    feature.__name__: feature
    for feature in (
        near, held, ready_to_grasp, lifted, carried_near, on_top, left_on, gripper_open, slow,
    )
}  # fmt: skip
