"""Any Gymnasium environment as the learning loop sees it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import FlattenObservation
from scipy.spatial.distance import cdist

from irl_nodes.episode import Episode, roll_out
from irl_nodes.learning.arena import Trial
from irl_nodes.learning.endings import look_terminal
from irl_nodes.learning.loop import Problem
from irl_nodes.policy import Policy

# A trial gives μ, and also the rating unless the user's `score` does.
TRIAL_STEPS, SCORED_TRIAL_STEPS = 800, 250


class GymnasiumArena:
    def __init__(self, make_env: Callable[[], Env[Any, Any]], problem: Problem) -> None:
        self._make_env, self._problem = make_env, problem
        self._longest = max(map(len, problem.demonstrations))

    @cached_property
    def _envs(self) -> SyncVectorEnv:
        return SyncVectorEnv([lambda: FlattenObservation(self._make_env())])

    def practise(self, act: Callable[[np.ndarray], np.ndarray], seed: int) -> list[Episode]:
        return roll_out(self._envs, act, seed=seed)

    def examine(self, policy: Policy, seed: int) -> Trial:
        episodes: list[Episode] = []
        scored = self._problem.score is not None
        while sum(map(len, episodes)) < (SCORED_TRIAL_STEPS if scored else TRIAL_STEPS):
            episodes += self.practise(policy.act, seed + len(episodes))
        return Trial(episodes, np.nan if scored else -self._distance(episodes))

    def _distance(self, episodes: Sequence[Episode]) -> float:
        """The energy distance between where these episodes and the demonstrations spend time."""
        times = np.linspace(0, 1.5 * self._longest, 64).astype(int)

        scale, shown = self._problem.encoding.scale, self._problem.demonstrations[:32]
        terminal = np.array([e.observations[-1] / scale for e in episodes if e.terminated])
        others = np.vstack([e.observations[:-1] for e in episodes]) / scale
        found = look_terminal(
            np.array([e.observations[-1] for e in shown]) / scale, terminal, others
        )

        def states(episode: Episode, ended: bool) -> np.ndarray:
            """Having ended is one state, far from all the others."""
            over = ended & (times >= len(episode))[:, None]
            seen = episode.observations[times.clip(max=len(episode))] / scale
            return np.hstack([seen * ~over, over * 2 * np.sqrt(len(scale))])

        ours = np.vstack([states(e, e.terminated) for e in episodes[:32]])
        theirs = np.vstack(
            [states(e, e.terminated or f) for e, f in zip(shown, found, strict=True)]
        )
        return float(
            2 * cdist(ours, theirs).mean() - cdist(ours, ours).mean() - cdist(theirs, theirs).mean()
        )
