"""`irl_nodes.learn`: the training loop on any Gymnasium environment."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Env, Space
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import FlattenObservation, TimeLimit
from scipy.spatial.distance import cdist

from irl_nodes.episode import Episode, roll_out
from irl_nodes.features.expectations import Features, discount_for
from irl_nodes.learning.arena import Arena, Trial
from irl_nodes.learning.endings import look_terminal
from irl_nodes.learning.loop import Problem, train
from irl_nodes.learning.outcome import Outcome
from irl_nodes.learning.settings import Settings
from irl_nodes.learning.spaces import SpacePolicy, encoding_for, flattened, unflattened
from irl_nodes.policy import Policy
from irl_nodes.worker import Worker

TRIAL_STEPS = 800
LONGEST_EPISODE = 10  # times the longest demonstration, for environments without a time limit


@dataclass(frozen=True)
class LearnedPolicy(SpacePolicy):
    """`outcome` holds every checkpoint, the cloning baseline and, for w·φ, the mixture."""

    outcome: Outcome


def learn(
    make_env: Callable[[], Env[Any, Any]],
    episodes: Sequence[Episode],
    algo: str = "gail",
    features: Callable[[Any, np.ndarray], np.ndarray] | None = None,
    score: Callable[[SpacePolicy], float] | None = None,
    from_scratch: bool = False,
    seed: int = 0,
    seconds: float | None = None,
    **settings: Any,
) -> LearnedPolicy:
    """Learn a policy from demonstrations. The environment's reward and `info` are never read.

    `features` maps a batch of observations and one of actions to φ, (N, k); by default φ is the
    observation. `score` rates a policy, higher being better, and picks the checkpoint to keep;
    by default that is the one whose states are closest to the demonstrations'. `seconds` is a
    cap. Further keywords are fields of `Settings`; `max_steps` defaults to 50,000.

    `make_env` and `score` are called in a forked process too.
    """
    began = time.monotonic()
    settings.setdefault("max_steps", 50_000)
    chosen = Settings(algo, seed, from_scratch, **settings)
    if not episodes:
        raise ValueError("learning needs at least one episode")
    with make_env() as env:
        observation_space, action_space = env.observation_space, env.action_space
    shown = [flattened(episode, observation_space, action_space) for episode in episodes]

    def compute(observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        if features is None:
            return observations
        values = np.asarray(features(unflattened(observation_space, observations), actions), float)
        if values.ndim != 2 or len(values) != len(observations) or not np.isfinite(values).all():
            raise ValueError(f"features must be finite, with the shape ({len(observations)}, k)")
        return values

    count = compute(shown[0].observations, shown[0].padded_actions).shape[1]
    phi = Features(compute, [f"feature {index}" for index in range(count)], np.zeros(count, bool))
    gamma = chosen.gamma or discount_for(shown)
    problem = Problem(shown, phi.normalised(shown), encoding_for(action_space, shown), gamma)

    def out_of_time() -> bool:
        return seconds is not None and time.monotonic() - began > seconds

    with Worker[Arena](GymnasiumArena(make_env, observation_space, problem, score)) as worker:
        outcome = train(worker, problem, chosen, interrupted=out_of_time)
    return LearnedPolicy(outcome.best.policy, observation_space, outcome)


class GymnasiumArena:
    def __init__(
        self,
        make_env: Callable[[], Env[Any, Any]],
        observation_space: Space[Any],
        problem: Problem,
        score: Callable[[SpacePolicy], float] | None,
    ) -> None:
        self._make_env, self._problem, self._score = make_env, problem, score
        self._longest, self._space = max(map(len, problem.demonstrations)), observation_space

    @cached_property
    def _envs(self) -> SyncVectorEnv:
        limit = LONGEST_EPISODE * max(self._longest, 100)
        return SyncVectorEnv([lambda: TimeLimit(FlattenObservation(self._make_env()), limit)])

    def practise(self, act: Callable[[np.ndarray], np.ndarray], seed: int) -> list[Episode]:
        return roll_out(self._envs, act, seed=seed)

    def examine(self, policy: Policy, seed: int) -> Trial:
        episodes: list[Episode] = []
        while sum(map(len, episodes)) < TRIAL_STEPS:
            episodes += self.practise(policy.act, seed + len(episodes))
        if self._score:
            return Trial(episodes, float(self._score(SpacePolicy(policy, self._space))))
        return Trial(episodes, -self._distance(episodes))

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
