"""The one training loop. The simulator runs on one core while the networks learn on the other."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import torch

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, discount_for
from irl_nodes.learning.actor_critic import ActorCritic
from irl_nodes.learning.apprenticeship import Apprenticeship
from irl_nodes.learning.arena import Arena
from irl_nodes.learning.cloning import clone
from irl_nodes.learning.gail import Gail
from irl_nodes.learning.networks import Actor
from irl_nodes.learning.replay import Encoding, Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.selection import Rating, examine, rate
from irl_nodes.learning.settings import Settings
from irl_nodes.policy import Policy
from irl_nodes.worker import Worker


@dataclass(frozen=True)
class Checkpoint:
    """A policy and the reward that it was solved for. Iteration 0 has seen no reward."""

    iteration: int
    policy: Policy
    weights: np.ndarray
    rating: Rating
    steps: int
    seconds: float
    figures: dict[str, float]


@dataclass
class Outcome:
    cloned: Policy
    gamma: float
    history: list[Checkpoint] = field(default_factory=list)
    converged: bool = False

    @property
    def best(self) -> Checkpoint:
        return max(self.history, key=lambda c: (c.rating.safe, c.rating.rank, c.iteration))


def train(
    worker: Worker[Arena],
    demonstrations: Sequence[Episode],
    features: Features,
    encoding: Encoding,
    settings: Settings,
    report: Callable[[Checkpoint], object] = lambda checkpoint: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Alternate between revising the reward and improving the policy, until it stops helping."""
    with _seeded_on_one_core(settings.seed):
        began, random = time.monotonic(), np.random.default_rng(settings.seed)
        gamma = discount_for(demonstrations)
        replay = Replay(encoding, demonstrations, features)
        actor = Actor(len(encoding.centre), encoding.layout, settings.width)
        cloner = deepcopy(actor) if settings.from_scratch else actor

        def policy(network: Actor = actor) -> Policy:
            return network.policy(encoding.centre, encoding.scale)

        def seed() -> int:
            return int(random.integers(2**31))

        clone(cloner, replay, settings, random)
        outcome = Outcome(policy(cloner), gamma)
        reward: RewardModel = (
            Apprenticeship(features, demonstrations, replay, gamma, settings)
            if settings.linear
            else Gail(replay, settings, random)
        )
        optimiser = ActorCritic(actor, reward, replay, gamma, settings, random)
        backlog = 0
        for iteration in range(settings.max_iterations + 1):
            candidate, weights = policy(optimiser.steady_actor), reward.weights
            waiting = worker.start(examine, candidate, seed())
            if backlog:
                optimiser.improve(int(1.5 * backlog))
            trial = waiting()
            thorough = iteration >= settings.min_iterations
            rating = rate(worker, candidate, trial, random, thorough)
            replay.add([Episode(e.observations[:51],e.actions[:50]) for e in trial.episodes])
            figures = reward.revise(trial.episodes)
            steps, seconds = replay.size - replay.demonstrated, time.monotonic() - began
            outcome.history.append(
                Checkpoint(iteration, candidate, weights, rating, steps, seconds, figures)
            )
            report(outcome.history[-1])
            stalled = iteration - outcome.best.iteration >= settings.patience
            outcome.converged = rating.conclusive or stalled or settings.algo == "bc"
            if outcome.converged or interrupted():
                break
            for _ in range(settings.rounds):
                waiting = worker.start(_practise, policy(), settings, seed())
                if backlog:
                    optimiser.improve(backlog)
                episodes = waiting()
                replay.add(episodes)
                reward.follow()
                backlog = round(sum(map(len, episodes)) * settings.updates_per_step)
        return outcome


def _practise(arena: Arena, policy: Policy, settings: Settings, seed: int) -> list[Episode]:
    random = np.random.default_rng(seed)

    def act(observations: np.ndarray) -> np.ndarray:
        # From careful to wild across the batch, so that both precision and discovery get practice.
        daring = np.linspace(1, 0, len(observations))[:, None]
        return policy.sample(observations, random, settings.noise * daring, settings.slips * daring)

    episodes: list[Episode] = []
    while sum(map(len, episodes)) < settings.round_steps:
        episodes += arena.practise(act, int(random.integers(2**31)))
    return episodes


@contextmanager
def _seeded_on_one_core(seed: int) -> Iterator[None]:
    """Networks this small run faster on one thread, and the other core is the simulator's."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
