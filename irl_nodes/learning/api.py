"""`irl_nodes.learn`: the training loop on any Gymnasium environment."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.wrappers import TimeLimit

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, discount_for
from irl_nodes.learning.arena import Arena
from irl_nodes.learning.gymnasium_arena import GymnasiumArena
from irl_nodes.learning.habits import merits_among, steps_needed
from irl_nodes.learning.loop import Problem, train
from irl_nodes.learning.outcome import Outcome
from irl_nodes.learning.presets import PATIENT, SHORT, hasty
from irl_nodes.learning.settings import Settings
from irl_nodes.learning.spaces import SpacePolicy, encoding_for, flattened, unflattened
from irl_nodes.worker import Worker

LONGEST_EPISODE = 10  # times the longest demonstration; a learner that is lost learns more afresh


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
    keep_idle: bool = False,
    **settings: Any,
) -> LearnedPolicy:
    """Learn a policy from demonstrations. The environment's reward and `info` are never read.

    `features` maps a batch of observations and one of actions to φ, (N, k); by default φ is the
    observation. `score` rates a policy, higher being better, and picks the checkpoint to keep;
    by default that is the one whose states are closest to the demonstrations'. `seconds` is a
    cap. Where the demonstrations all arrive early and then idle, they and the learner's episodes
    are cut short, unless `keep_idle`. Further keywords are fields of `Settings`;
    `max_steps` defaults to 50,000.

    `make_env` is called in a forked process too.
    """
    began = time.monotonic()
    if not episodes:
        raise ValueError("learning needs at least one episode")
    with make_env() as env:
        observation_space, action_space = env.observation_space, env.action_space
    shown = [flattened(episode, observation_space, action_space) for episode in episodes]
    encoding = encoding_for(action_space, shown)
    if needed := None if keep_idle else steps_needed(shown, encoding.scale):
        shown = [episode.first(needed) for episode in shown]
    longest = max(map(len, shown))
    usual, gamma = PATIENT, discount_for(shown)
    if longest <= SHORT:
        usual = hasty(longest, encoding, on_policy=settings.get("optimiser") == "trpo")
        encoding = replace(encoding, scale=2 * encoding.scale)
        # A discriminator judges every step, so it needs less foresight than μ does.
        gamma **= 1.5 if algo == "gail" else 1
    settings.setdefault("max_steps", 50_000)
    chosen = Settings(algo, seed, from_scratch, **usual | settings)

    def compute(observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        if features is None:
            return observations
        values = np.asarray(features(unflattened(observation_space, observations), actions), float)
        if values.ndim != 2 or len(values) != len(observations) or not np.isfinite(values).all():
            raise ValueError(f"features must be finite, with the shape ({len(observations)}, k)")
        return values

    count = compute(shown[0].observations, shown[0].padded_actions).shape[1]
    phi = Features(compute, [f"feature {index}" for index in range(count)], np.zeros(count, bool))
    if features:
        phi = replace(phi, merits=merits_among(phi, shown))
    problem = Problem(shown, phi.normalised(shown), encoding, chosen.gamma or gamma)
    if score:
        problem = replace(
            problem, score=lambda network: score(SpacePolicy(network, observation_space))
        )
    limit = needed or LONGEST_EPISODE * max(longest, 5)
    arena = GymnasiumArena(lambda: TimeLimit(make_env(), limit), problem)

    def out_of_time() -> bool:
        return seconds is not None and time.monotonic() - began > seconds

    with Worker[Arena](arena) as worker:
        outcome = train(worker, problem, chosen, interrupted=out_of_time)
    return LearnedPolicy(outcome.best.policy, observation_space, outcome)
