"""Draw episodes as an animated GIF."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from irl_nodes.worker import Worker
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading, State
from irl_sim.task import Task
from irl_sim.world import World

STEPS_PER_FRAME = 2
STILL_SPEED = 0.02  # m/s
LINGER = 8  # steps shown after the arm has stopped


def save_animation(path: Path, task: Task, robot: Robot, episodes: Sequence[State]) -> None:
    """The episodes one after another at their true speed, each cut once the arm has stopped."""
    moments = []
    for states in episodes:
        moving = np.flatnonzero(np.linalg.norm(states.velocity, axis=-1) > STILL_SPEED)
        end = min(moving.max(initial=0) + LINGER, len(states))
        moments += [(states[index],) for index in range(0, end, STEPS_PER_FRAME)]
    with Worker(cache(partial(World, task, robot, visible=True))) as worker:
        first, *rest = map(Image.fromarray, worker.map(_draw, moments))
    first.save(
        path, save_all=True, append_images=rest, loop=0, duration=STEP * STEPS_PER_FRAME * 1e3
    )


def _draw(world: Callable[[], World], moment: Reading) -> np.ndarray:
    world().reset(moment)
    return world().render()
