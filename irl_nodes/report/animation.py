"""Draw episodes as an animated GIF."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil

import numpy as np
from PIL import Image

from irl_nodes.worker import Worker
from irl_sim.path import pose_points
from irl_sim.robot import Robot
from irl_sim.state import STEP, Reading
from irl_sim.task import Task
from irl_sim.world import World

MOST_FRAMES = 20  # of one episode
STILL_SPEED = 0.02  # m/s
LINGER = 8  # steps shown after the arm has stopped


class Studio(Worker[World]):
    """Draws on two cores, within a `with` block."""

    def __init__(self, task: Task, robot: Robot, width: int) -> None:
        super().__init__(World(task, robot, visible=True))
        self._chain, self._width = robot.chain, width

    def film(self, episodes: Sequence[Reading]) -> bytes:
        """The episodes one after another at their true speed, each cut once the arm has stopped."""
        moments, milliseconds = [], []
        for readings in episodes:
            points = pose_points(*self._chain.pose(readings.joints))
            speeds = np.linalg.norm(np.diff(points, axis=0), axis=-1) / STEP
            end = min(
                np.flatnonzero(speeds > STILL_SPEED).max(initial=0) + LINGER, len(readings) - 1
            )
            stride = max(2, ceil(end / MOST_FRAMES))
            steps = range(end % stride, end + 1, stride)
            moments += [(readings[step], self._width) for step in steps]
            milliseconds += [1000 * STEP * stride] * (len(steps) - 1) + [1000]
        first, *rest = map(Image.fromarray, self.map(picture, moments))
        gif, palette = BytesIO(), first.quantize(128)
        rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in rest]
        palette.save(gif, "GIF", save_all=True, append_images=rest, loop=0, duration=milliseconds)
        return gif.getvalue()


def picture(world: World, moment: Reading, width: int) -> np.ndarray:
    world.reset(moment)
    return world.render(width, width * 3 // 4)
