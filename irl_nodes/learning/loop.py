"""The one training loop. The simulator runs on one core while the networks learn on the other."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, horizon_of
from irl_nodes.learning.actor_critic import ActorCritic
from irl_nodes.learning.arena import Arena, Trial
from irl_nodes.learning.cloning import baseline, clone
from irl_nodes.learning.descent import seeded_on_one_core
from irl_nodes.learning.gail import Gail
from irl_nodes.learning.hull import project
from irl_nodes.learning.linear import GivenReward, LinearReward
from irl_nodes.learning.networks import Actor
from irl_nodes.learning.outcome import Checkpoint, Outcome
from irl_nodes.learning.replay import Encoding, Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.selection import examine, rate
from irl_nodes.learning.settings import Settings
from irl_nodes.learning.trpo import Trpo
from irl_nodes.policy import Policy
from irl_nodes.worker import Result, Worker

# A conclusive test allows one failure, and one more for each this many iterations without one.
RELENTING = 5
TRIAL_WORTH = 1.5  # rounds of updates that run beside a trial
SHORTEST_TRIAL = 250  # steps, for which a shorter round's updates would leave this core idle
ON_POLICY_ROUND = 4  # times as many steps


@dataclass(frozen=True)
class Problem:
    """Demonstrations to learn a reward from, or else the `weights` of one.

    `fragments` are parts of episodes: good actions to learn from, but no evidence of μ_E. Where an
    episode `repeats` one skill, the optimiser need look only as far ahead as one of them takes.
    A `score` rates policies in place of the arena.
    """

    demonstrations: Sequence[Episode]
    features: Features
    encoding: Encoding
    gamma: float
    weights: np.ndarray | None = None
    fragments: Sequence[Episode] = ()
    repeats: int = 1
    score: Callable[[Policy], float] | None = None


def train(
    worker: Worker[Arena],
    problem: Problem,
    settings: Settings,
    report: Callable[[Outcome], object] = lambda outcome: None,
    interrupted: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Alternate between revising the reward and improving the policy, until it stops helping."""
    with seeded_on_one_core(settings.seed):
        learner = Learner(worker, problem, settings.for_repeats(problem.repeats))
        shown = [*problem.demonstrations, *problem.fragments]
        outcome = Outcome(partial(baseline, shown, problem.encoding, settings))
        for iteration in range(settings.max_iterations + 1):
            outcome.history.append(latest := learner.checkpoint(iteration))
            if not (iteration or settings.from_scratch):
                outcome.cloned = latest.policy
            stalled = outcome.stalled_for >= settings.patience
            outcome.converged = latest.rating.conclusive or stalled or settings.algo == "bc"
            report(outcome)
            over = outcome.converged or iteration == settings.max_iterations or interrupted()
            if over or not learner.solve(interrupted):
                break
        if isinstance(reward := learner.reward, LinearReward):
            outcome.points = reward.rule.points
            outcome.mixture = project(reward.rule.shown.mean, outcome.points)
        return outcome


class Learner:
    """A reward model plus a policy optimiser. Each solve starts from the last one's networks."""

    def __init__(self, worker: Worker[Arena], problem: Problem, settings: Settings) -> None:
        self._worker, self._problem, self._settings = worker, problem, settings
        self._began, self._random = time.monotonic(), np.random.default_rng(settings.seed)
        self._steps = self._backlog = self._largest_job = 0
        shown, encoding = problem.demonstrations, problem.encoding
        features = problem.features if settings.linear else None
        self._replay = Replay(encoding, shown, features, problem.fragments)
        self._actor = Actor(len(encoding.centre), encoding.layout, settings.width)
        if not settings.from_scratch:
            clone(self._actor, self._replay, settings, self._random)
        self.reward = self._reward_model()
        optimiser = Trpo if settings.optimiser == "trpo" else ActorCritic
        self._optimiser = optimiser(
            self._actor,
            self.reward,
            self._replay,
            problem.gamma**problem.repeats,
            settings,
            self._random,
        )

    def checkpoint(self, iteration: int) -> Checkpoint:
        """Try the current policy, rate it, and revise the reward."""
        reward, policy = self.reward, self._policy(self._optimiser.steady_actor)
        weights, interval = reward.weights, reward.interval
        trial = self._try(policy, self._problem.score)
        seen = self._try(policy.stochastic(self._seed())) if reward.wants_samples else trial
        figures = {} if self._settings.algo == "bc" else reward.revise(seen.episodes)
        ready = reward.settled and iteration >= self._settings.min_iterations
        failures = 1 + iteration // RELENTING if ready else None
        rating = rate(self._worker, policy, trial, self._random, failures)
        self._steps += rating.steps - sum(map(len, trial.episodes))
        seconds = time.monotonic() - self._began
        return Checkpoint(
            iteration, policy, weights, interval, rating, self._steps, seconds, figures
        )

    def solve(self, interrupted: Callable[[], bool]) -> bool:
        """Improve the policy for the current reward. False if the steps have run out before."""
        settings, optimiser = self._settings, self._optimiser
        rounds = settings.fine_rounds if self.reward.settled else settings.coarse_rounds
        done = practised = 0
        while practised < settings.solve_steps if settings.solve_steps else done < rounds:
            # Room is left for this round and for the trials that follow it.
            if settings.max_steps and self._steps + 4 * self._largest_job > settings.max_steps:
                return done > 0
            if interrupted():
                break
            job = _practise, self._policy(self._actor), settings, optimiser.on_policy, self._seed()
            episodes = self._while_improving(self._worker.start(*job), self._backlog)
            steps = self._count(episodes)
            done, practised = done + 1, practised + steps
            self._replay.add(episodes)
            self.reward.follow(steps)
            if optimiser.on_policy:
                optimiser.improve(steps)
            else:
                self._backlog = steps
        return True

    def _try(self, policy: Policy, score: Callable[[Policy], float] | None = None) -> Trial:
        waiting = self._worker.start(examine, policy, self._seed())
        if score:  # which runs episodes too, and so takes this core
            rated = float(score(policy))
            trial = replace(waiting(), score=rated)
        else:
            worth = round(TRIAL_WORTH * max(self._backlog, SHORTEST_TRIAL))
            trial = self._while_improving(waiting, worth)
        self._count(trial.episodes)
        if not self._optimiser.on_policy:
            # Where the policy gets stuck without noise is worth learning from; idling on is not.
            self._replay.add([e.first(horizon_of(self._problem.gamma)) for e in trial.episodes])
        return trial

    def _while_improving(self, waiting: Callable[[], Result], steps: int) -> Result:
        if self._backlog:
            self._optimiser.improve(steps)
        return waiting()

    def _count(self, episodes: Sequence[Episode]) -> int:
        steps = sum(map(len, episodes))
        self._steps, self._largest_job = self._steps + steps, max(self._largest_job, steps)
        return steps

    def _reward_model(self) -> RewardModel:
        problem, replay, settings = self._problem, self._replay, self._settings
        if problem.weights is not None:
            return GivenReward(problem.weights, replay)
        if settings.linear:
            return LinearReward(
                problem.features, problem.demonstrations, replay, problem.gamma, settings
            )
        return Gail(replay, settings, self._random)

    def _policy(self, actor: Actor) -> Policy:
        return actor.policy(self._problem.encoding.centre, self._problem.encoding.scale)

    def _seed(self) -> int:
        return int(self._random.integers(2**31))


def _practise(
    arena: Arena, policy: Policy, settings: Settings, on_policy: bool, seed: int
) -> list[Episode]:
    random = np.random.default_rng(seed)

    def act(observations: np.ndarray) -> np.ndarray:
        # From wild to careful across episodes, so that both discovery and precision get practice.
        shares = (np.arange(len(observations))[:, None] + offset) / len(observations)
        daring = shares * (not on_policy)
        return policy.sample(observations, random, settings.noise * daring, settings.slips * daring)

    episodes: list[Episode] = []
    while sum(map(len, episodes)) < settings.round_steps * (ON_POLICY_ROUND if on_policy else 1):
        offset = random.random()
        episodes += arena.practise(act, int(random.integers(2**31)))
    return episodes
