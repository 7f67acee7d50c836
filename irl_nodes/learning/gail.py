"""Generative adversarial imitation learning (Ho and Ermon, 2016), with off-policy samples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from irl_nodes.episode import Episode
from irl_nodes.learning.networks import perceptron
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.settings import Settings


class Gail:
    """Rewards what a discriminator D takes for the demonstrator's."""

    def __init__(self, replay: Replay, settings: Settings, random: np.random.Generator) -> None:
        self._replay, self._settings, self._random = replay, settings, random
        self.weights = np.ones(1)
        self._network = perceptron(self._inputs(np.zeros(1, int)).shape[1], 64, 1)
        self._optimiser = torch.optim.Adam(
            self._network.parameters(), settings.discriminator_rate, fused=True
        )
        self._accuracy = 0.5

    @torch.no_grad()
    def signals(self, rows: np.ndarray) -> np.ndarray:
        x = self._network(self._inputs(rows))
        return [
            functional.softplus(x) * 0.5,
            x.sigmoid(),
            x.clamp(-5, 3) * 0.2,
            functional.logsigmoid(x) * 0.25,
        ][self._settings.shape].numpy()

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        return {"discriminator_accuracy": self._accuracy}

    def follow(self) -> None:
        settings, replay = self._settings, self._replay
        labels = torch.cat([torch.ones(settings.batch), torch.zeros(settings.batch)])
        for _ in range(settings.discriminator_updates):
            shown = self._padded(0, replay.demonstrated)
            own = self._padded(max(replay.demonstrated, replay.size - settings.recent), replay.size)
            inputs = self._inputs(np.concatenate([shown, own]))
            k = int(settings.junk * settings.batch)
            if k:
                inputs[-k:] += torch.randn_like(inputs[-k:]) * torch.rand(k, 1) * 1.0
            inputs = (
                inputs + settings.discriminator_noise * torch.randn_like(inputs)
            ).requires_grad_()
            logits = self._network(inputs)[:, 0]
            (slopes,) = torch.autograd.grad(logits.sum(), inputs, create_graph=True)
            loss = functional.binary_cross_entropy_with_logits(logits, labels)
            self._optimiser.zero_grad()
            (
                loss
                + settings.dlasso * self._network[0].weight.norm(dim=0).sum()
                + settings.gradient_penalty * slopes.square().sum(-1).mean()
            ).backward()
            self._optimiser.step()
        self._accuracy = float(((logits > 0) == labels).float().mean())

    def _padded(self, low: int, high: int) -> np.ndarray:
        """Rows as if the episodes that are over stayed in their last state."""
        replay = self._replay
        ends = np.unique(replay["last"][low:high])
        firsts = np.searchsorted(replay["last"], ends)
        horizon = int(
            1.5 * np.diff(np.unique(replay["last"][: replay.demonstrated]), prepend=-1).max()
        )
        is_over = replay["terminated"][ends] | (ends < replay.demonstrated)
        lengths = np.where(is_over, np.maximum(horizon, ends - firsts), ends - firsts)
        picked = self._random.choice(len(ends), self._settings.batch, p=lengths / lengths.sum())
        return np.minimum(firsts[picked] + self._random.integers(lengths[picked]), ends[picked])

    def _inputs(self, rows: np.ndarray) -> Tensor:
        replay = self._replay
        parts = [
            replay["features"][rows] * 2 if self._settings.phi else replay["observation"][rows]
        ]
        if self._settings.sees_actions:
            options = np.eye(replay.encoding.layout.options, dtype=np.float32)
            parts += [replay["action"][rows], options[replay["choice"][rows]]]
        return torch.from_numpy(np.hstack(parts))
