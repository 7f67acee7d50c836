"""Rate checkpoints, spending more episodes on those that keep succeeding."""

from dataclasses import dataclass

import numpy as np

from irl_nodes.learning.arena import Arena, Trial
from irl_nodes.policy import Policy
from irl_nodes.worker import Worker

EPISODES = 140


@dataclass(frozen=True)
class Rating:
    """`rank` orders checkpoints: it is the score, less what a small sample leaves in doubt."""

    score: float
    rank: float
    episodes: int
    steps: int
    safe: bool
    conclusive: bool = False


def examine(arena: Arena, policy: Policy, seed: int) -> Trial:
    return arena.examine(policy, seed)


def rate(
    worker: Worker[Arena],
    policy: Policy,
    first: Trial,
    random: np.random.Generator,
    failures: int | None,
) -> Rating:
    """Judge a policy from its first trial, and from more until it has over `failures`, if given.

    One that lasts `EPISODES` is conclusive: further training could gain little that a test shows.
    """
    trials = [first]
    while True:
        episodes = [episode for trial in trials for episode in trial.episodes]
        steps, safe = sum(map(len, episodes)), all(trial.safe for trial in trials)
        score = float(np.mean([trial.score for trial in trials]))
        if not first.is_success_rate:
            return Rating(score, score, len(episodes), steps, safe)
        passing = failures is not None and safe and round((1 - score) * len(episodes)) <= failures
        if not passing or len(episodes) >= EPISODES:
            rank = score * len(episodes) / (len(episodes) + 2)
            return Rating(score, rank, len(episodes), steps, safe, passing)
        trials += worker.map(examine, [(policy, int(s)) for s in random.integers(2**31, size=2)])
