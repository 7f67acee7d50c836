"""Rate checkpoints, spending more episodes on those that keep succeeding."""

from dataclasses import dataclass

import numpy as np

from irl_nodes.learning.arena import Arena, Trial
from irl_nodes.policy import Policy
from irl_nodes.worker import Worker

# A policy with at most this many failures in this many episodes is as good as a test can show.
FAILURES, EPISODES = 1, 140


@dataclass(frozen=True)
class Rating:
    """`rank` orders checkpoints: it is the score, less what a small sample leaves in doubt."""

    score: float
    rank: float
    episodes: int
    safe: bool
    conclusive: bool = False


def examine(arena: Arena, policy: Policy, seed: int) -> Trial:
    return arena.examine(policy, seed)


def rate(
    worker: Worker[Arena], policy: Policy, first: Trial, random: np.random.Generator, thorough: bool
) -> Rating:
    """Judge a policy from its first trial, and if `thorough`, from more until it fails twice."""
    if first.successes is None:
        assert first.score is not None
        return Rating(first.score, first.score, len(first.episodes), first.safe)
    outcomes, safe = first.successes, first.safe
    while thorough and safe and np.sum(~outcomes) <= FAILURES and len(outcomes) < EPISODES:
        trials = worker.map(
            examine, [(policy, int(seed)) for seed in random.integers(2**31, size=2)]
        )
        outcomes = np.concatenate([outcomes, *(trial.successes for trial in trials)])
        safe = all(trial.safe for trial in trials)
    conclusive = safe and len(outcomes) >= EPISODES and np.sum(~outcomes) <= FAILURES
    rank = outcomes.sum() / (len(outcomes) + 2)
    return Rating(float(outcomes.mean()), float(rank), len(outcomes), safe, bool(conclusive))
