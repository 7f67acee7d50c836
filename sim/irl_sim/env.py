"""The tasks as Gymnasium environments.

The reward is always 0, because rewards are what this project learns. Episodes end only at the time
limit, and the last step's `info["is_success"]` holds the task's success test.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from irl_sim.actions import Actions
from irl_sim.controller import Controller
from irl_sim.observation import Observer
from irl_sim.perception import Perception
from irl_sim.robot import Robot, load_robot
from irl_sim.starts import draw_start
from irl_sim.state import STEP, TICKS_PER_STEP, Reading, State
from irl_sim.success import succeeded
from irl_sim.task import Task, load_task
from irl_sim.variation import Variation
from irl_sim.world import World

OBSERVATION_BOUND = 50.0


class ArmVectorEnv(VectorEnv):
    """Several worlds in step, which share one pass through the controller and the observer.

    `reset` takes the options `starts` (one `Reading` for each world in use, which may be fewer than
    `num_envs`), `steps` (an episode length other than the task's) and `variation` (from 0 for the
    ideal arm to 1). `states` holds the true episode so far, and `impact` the largest force with
    which each arm has hit the table or a fixture.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": ["rgb_array"],
        "render_fps": round(1 / STEP),
    }

    def __init__(
        self,
        task: str | Path | Task,
        robot: str | Path | Robot = "panda",
        num_envs: int = 1,
        render_mode: str | None = None,
        physics_rate: float | None = None,
    ) -> None:
        self.task, self.robot = load_task(task), load_robot(robot)
        self.num_envs, self.render_mode = num_envs, render_mode
        self._observer = Observer(self.task, self.robot)
        self._actions = Actions(self.task, self.robot)
        self._perception = Perception(self.task, self.robot)
        self._controller = Controller(self.task, self.robot, self.robot.per_joint("home"))
        self._all_worlds = [
            World(self.task, self.robot, physics_rate=physics_rate, visible=bool(render_mode))
            for _ in range(num_envs)
        ]
        bound = OBSERVATION_BOUND
        self.single_observation_space = Box(-bound, bound, (self._observer.size,), np.float32)
        self.single_action_space = Box(-1.0, 1.0, (self._actions.size,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        starts: Sequence[Reading] = options.get("starts") or [
            draw_start(self.task, self.robot, self.np_random) for _ in range(self.num_envs)
        ]
        self._steps = options.get("steps", self.task.steps)
        self._worlds = self._all_worlds[: len(starts)]
        self._is_open = self.robot.gripper.is_open(np.array([start.opening for start in starts]))
        varied = self._varied = Variation.draw(
            self.np_random, len(starts), options.get("variation", 0)
        )
        for index, (world, start) in enumerate(zip(self._worlds, starts, strict=True)):
            world.vary(varied.mass[index], varied.friction[index], varied.gripper_speed[index])
            world.reset(start)
        self.states = [self._perception.update(World.read(self._worlds))]
        self.impact = np.zeros(len(starts))
        self._controller.reset(self.states[0].joints)
        self._sent, self._grip_in = [self.states[0].joints] * 3, np.full(len(starts), -1)
        return self._observe(), {}

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if len(self.states) > self._steps:
            observation, info = self.reset()
            ended = False
        else:
            self._advance(np.asarray(actions))
            observation, info, ended = self._observe(), {}, len(self.states) > self._steps
        if ended:
            info["is_success"] = succeeded(self.task, State.stack(self.states))
            info["_is_success"] = np.ones(len(observation), bool)
        count = len(observation)
        return observation, np.zeros(count), np.zeros(count, bool), np.full(count, ended), info

    def push(self, offset: np.ndarray) -> None:
        """Move each tool at once by `offset` (m), as a shove would."""
        state, chain = self.states[-1], self.robot.chain
        joints = chain.solve(
            state.tool + offset, state.tool_rotation, state.joints, self.robot.joint_limits
        )
        for index, world in enumerate(self._worlds):
            world.pose(joints[index])
        self._controller.move_to(joints)
        self._sent = [joints] * len(self._sent)

    def render(self) -> tuple[np.ndarray, ...]:  # type: ignore[override]
        return tuple(world.render() for world in self._worlds)

    def close_extras(self, **kwargs: Any) -> None:
        for world in self._all_worlds:
            world.close()

    def _advance(self, actions: np.ndarray) -> None:
        twist, is_open = self._actions.decode(actions, self.states[-1], self._is_open)
        self._grip_in = np.where(
            is_open != self._is_open, self._varied.gripper_delay, self._grip_in
        )
        self._is_open = is_open
        for _ in range(TICKS_PER_STEP):
            for index in np.flatnonzero(self._grip_in == 0):
                self._worlds[index].grip(is_open[index] * self.robot.gripper.width)
            self._grip_in -= 1
            measured = np.array([world.joints for world in self._worlds])
            self._sent = [*self._sent[1:], self._controller.step(twist, measured)]
            targets = self._varied.followed(self._sent, measured).tolist()
            for world, target in zip(self._worlds, targets, strict=True):
                world.step(target)
        self.impact = np.maximum(self.impact, [world.impact() for world in self._worlds])
        self.states.append(self._perception.update(World.read(self._worlds), self.states[-1]))

    def _observe(self) -> np.ndarray:
        state, spread = self.states[-1], self._varied.pose_noise[:, None, None]
        seen = replace(state, positions=self.np_random.normal(state.positions, spread))
        # An object knocked off the table falls for ever.
        return self._observer(seen).clip(-OBSERVATION_BOUND, OBSERVATION_BOUND)


class ArmEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """One world. `reset` takes the option `start`, a `Reading`."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        key: ArmVectorEnv.metadata[key] for key in ("render_modes", "render_fps")
    }

    def __init__(
        self,
        task: str | Path | Task,
        robot: str | Path | Robot = "panda",
        render_mode: str | None = None,
        physics_rate: float | None = None,
    ) -> None:
        self._batch = ArmVectorEnv(task, robot, 1, render_mode, physics_rate)
        self.task, self.robot, self.render_mode = self._batch.task, self._batch.robot, render_mode
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    @property
    def state(self) -> State:
        return self._batch.states[-1][0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._batch.np_random = self.np_random
        options = dict(options or {})
        start = options.pop("start", None)
        if start is None:
            start = draw_start(self.task, self.robot, self.np_random)
        return self._batch.reset(options={**options, "starts": [start]})[0][0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, _, _, ended, info = self._batch.step(np.asarray(action)[None])
        info = {"is_success": bool(info["is_success"][0])} if ended[0] else {}
        return observation[0], 0.0, False, bool(ended[0]), info

    def push(self, offset: np.ndarray) -> None:
        self._batch.push(offset)

    def render(self) -> np.ndarray | None:  # type: ignore[override]
        return self._batch.render()[0] if self.render_mode else None

    def close(self) -> None:
        self._batch.close()
