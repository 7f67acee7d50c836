"""Generative adversarial imitation learning (Ho and Ermon, 2016).

The causal entropy term is the optimiser's, weighted by `Settings.entropy`.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from irl_nodes.episode import Episode
from irl_nodes.learning.descent import Adam
from irl_nodes.learning.networks import perceptron
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.settings import Settings

WIDTH = 64
LOGIT_RANGE, LOGIT_UNIT = (-5.0, 3.0), 5.0
# The share of the learner's samples that are scattered at random, so that places which nobody has
# visited count as not demonstrated instead of as whatever the network extrapolates.
SCATTERED = 0.25


class Gail(RewardModel):
    """The reward is log D − log(1 − D), D being the belief that a step is the demonstrator's.

    An episode that is over counts as staying in its last state, for both sides. All terminal states
    are one state to D, whose reward is therefore how much more of its time the demonstrator spends
    having ended (Kostrikov et al., 2019). So the reward's sign favours neither ending nor going on.
    """

    def __init__(self, replay: Replay, settings: Settings, random: np.random.Generator) -> None:
        self._replay, self._settings, self._random = replay, settings, random
        self.weights = np.ones(1)
        self._network = perceptron(self._inputs(np.zeros(1, int)).shape[1], WIDTH, 1)
        self._optimiser = Adam(self._network, settings.learning_rate)
        self._ended_logit = 0.0
        lengths = np.diff(np.unique(replay["last"][: replay.demonstrated]), prepend=-1)
        self._horizon, self._accuracy = int(1.5 * lengths.max()), 0.5

    @torch.no_grad()
    def signals(self, rows: np.ndarray) -> np.ndarray:
        logits = self._network(self._inputs(rows)).numpy()
        logits[self._replay.ended(rows)] = self._ended_logit
        return logits.clip(*LOGIT_RANGE) / LOGIT_UNIT

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        return {"discriminator_accuracy": self._accuracy}

    def follow(self, steps: int) -> None:
        settings, replay = self._settings, self._replay
        labels = torch.cat([torch.ones(settings.batch), torch.zeros(settings.batch)])
        recent = max(replay.demonstrated, replay.size - settings.discriminator_memory)
        updates = max(settings.discriminator_updates, round(settings.discriminator_pace * steps))
        spans = (0, replay.demonstrated), (recent, replay.size)
        sides = [self._padded(low, high, updates) for low, high in spans]
        theirs, ours = (replay.ended(side).mean() + 1e-3 for side in sides)
        self._ended_logit = float(np.log(theirs / ours)) if theirs > 1e-3 else LOGIT_RANGE[0]
        scattered = round(SCATTERED * settings.batch)
        for rows in np.hstack(sides):
            noise = torch.full((len(rows), 1), settings.discriminator_noise)
            noise[-scattered:] += torch.rand(scattered, 1)
            inputs = self._inputs(rows)
            inputs = (inputs + noise * torch.randn_like(inputs)).requires_grad_()
            logits, going_on = (
                self._network(inputs)[:, 0],
                torch.from_numpy(~self._replay.ended(rows)).float(),
            )
            # Penalising slopes keeps the reward smooth enough to climb.
            (slopes,) = torch.autograd.grad(logits.sum(), inputs, create_graph=True)
            loss = functional.binary_cross_entropy_with_logits(logits, labels, going_on)
            self._optimiser.descend(
                loss + settings.gradient_penalty * slopes.square().sum(-1).mean()
            )
        self._accuracy = float(((logits > 0) == labels).float().mean())

    def _padded(self, low: int, high: int, updates: int) -> np.ndarray:
        """A batch of rows for each update, from the episodes in [low, high)."""
        replay, shape = self._replay, (updates, self._settings.batch)
        ends = np.unique(replay["last"][low:high])
        firsts = np.searchsorted(replay["last"], ends)
        is_over = replay["terminated"][ends] | (ends < replay.whole)
        lengths = np.maximum(is_over * self._horizon, ends - firsts)
        picked = self._random.choice(len(ends), shape, p=lengths / lengths.sum())
        return np.minimum(firsts[picked] + self._random.integers(lengths[picked]), ends[picked])

    def _inputs(self, rows: np.ndarray) -> Tensor:
        replay = self._replay
        parts = [replay["observation"][rows]]
        if not self._settings.states_only:
            options = np.eye(replay.encoding.layout.options, dtype=np.float32)
            parts += [replay["action"][rows], options[replay["choice"][rows]]]
        return torch.from_numpy(np.hstack(parts))
