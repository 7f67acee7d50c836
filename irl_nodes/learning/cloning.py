"""Behaviour cloning: the baseline, and the usual start for the other learners."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from irl_nodes.episode import Episode
from irl_nodes.learning.descent import Adam, seeded_on_one_core
from irl_nodes.learning.networks import Actor
from irl_nodes.learning.replay import Encoding, Replay
from irl_nodes.learning.settings import Settings
from irl_nodes.policy import Policy

# Its own, so that the baseline is the same whatever the optimiser is set to.
RATE, BATCH = 2e-3, 128


def cloning_loss(mean: Tensor, logits: Tensor, actions: Tensor, choices: Tensor) -> Tensor:
    miss = (mean.tanh() - actions).square().sum(-1).mean()
    return miss + 0.2 * functional.cross_entropy(logits, choices)


def clone(actor: Actor, replay: Replay, settings: Settings, random: np.random.Generator) -> None:
    """Fit the actor to the demonstrated actions. Noise on its input stands in for more data."""
    observations, actions, choices = (
        torch.from_numpy(replay[key]) for key in ("observation", "action", "choice")
    )
    optimiser = Adam(actor, RATE)
    shape = (settings.cloning_updates, BATCH)
    for done, rows in enumerate(
        torch.from_numpy(replay.draw(random, 0, replay.demonstrated, shape))
    ):
        optimiser.rate = RATE * (1 - done / shape[0])
        seen = observations[rows]
        mean, _, logits = actor(seen + settings.cloning_noise * torch.randn_like(seen))
        optimiser.descend(cloning_loss(mean, logits, actions[rows], choices[rows]))


def baseline(shown: Sequence[Episode], encoding: Encoding, settings: Settings) -> Policy | None:
    """The policy that a run with these settings would start from, were it not from scratch."""
    if not shown:
        return None
    with seeded_on_one_core(settings.seed):
        actor = Actor(len(encoding.centre), encoding.layout, settings.width)
        clone(actor, Replay(encoding, shown, None), settings, np.random.default_rng(settings.seed))
    return actor.policy(encoding.centre, encoding.scale)
