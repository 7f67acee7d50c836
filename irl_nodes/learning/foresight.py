"""What an action does to the observation, fitted by least squares."""

import numpy as np
import torch
from torch import Tensor

from irl_nodes.learning.replay import Replay

RIDGE = 1.0


class Foresight:
    """s′ − s ≈ drift(s, choice) + a·B(s), with B affine in s, over everything in the replay.

    A critic needs many rewards to learn which way an action leads, while each single step shows
    it. Given s + `steps`·a·B(s) in place of s, it need only learn which states are good.
    """

    def __init__(self, replay: Replay, steps: float) -> None:
        self._replay, self._steps, self._seen = replay, steps, 0
        self._size, self._axes = len(replay.encoding.centre), replay.encoding.layout.continuous
        terms = (self._size + 1) * self._axes + self._size + replay.encoding.layout.options
        self._gram, self._moments = RIDGE * np.eye(terms), np.zeros((terms, self._size))

    def __call__(self, observations: Tensor, actions: Tensor) -> Tensor:
        effects = torch.addmm(self._b[-1], observations, self._b[:-1])
        return observations + (actions[..., None] * effects.view(*actions.shape, -1)).sum(1)

    def refit(self) -> None:
        replay = self._replay
        rows, self._seen = np.arange(self._seen, replay.size), replay.size
        rows = rows[rows < replay["last"][rows]]
        s, a = replay["observation"][rows], replay["action"][rows]
        products = np.c_[s, np.ones(len(s))][..., None] * a[:, None]
        count = (self._size + 1) * self._axes
        choices = np.eye(replay.encoding.layout.options)[replay["choice"][rows]]
        terms = np.hstack([products.reshape(len(s), count), s, choices])
        self._gram += terms.T @ terms
        self._moments += terms.T @ (replay["observation"][rows + 1] - s)
        # numpy's solver would take the simulator's core too.
        fit = torch.linalg.solve(torch.from_numpy(self._gram), torch.from_numpy(self._moments))
        self._b = self._steps * fit[:count].reshape(self._size + 1, -1).float()
