"""The actor and the critics."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from irl_nodes.policy import LOG_STD_RANGE, ActionLayout, Policy


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(True), nn.Linear(width, width), nn.ReLU(True),
        nn.Linear(width, outputs),
    )  # fmt: skip


class Actor(nn.Module):
    """A squashed Gaussian over the continuous actions, and a softmax over the choices."""

    def __init__(self, observations: int, layout: ActionLayout, width: int) -> None:
        super().__init__()
        self.layout = layout
        self.layers = perceptron(observations, width, 2 * layout.continuous + layout.options)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Means before squashing, spreads and logits."""
        size = self.layout.continuous
        return self.layers(observations).split([size, size, self.layout.options], -1)

    def policy(self, centre: np.ndarray, scale: np.ndarray) -> Policy:
        """A copy in numpy, with the input's (x − centre) / scale folded into the first layer."""
        linear = [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        weights = [layer.weight.detach().numpy().T.copy() for layer in linear]
        biases = [layer.bias.detach().numpy().copy() for layer in linear]
        weights[0] /= scale[:, None]
        biases[0] -= centre @ weights[0]
        return Policy(weights, biases, self.layout)


def log_std(spread: Tensor) -> Tensor:
    low, high = LOG_STD_RANGE
    return spread.tanh() * ((high - low) / 2) + (high + low) / 2


def draw(mean: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
    """A differentiable sample in [−1, 1], and its entropy estimate up to a constant."""
    width = log_std(spread)
    action = torch.addcmul(mean, width.exp(), torch.randn_like(mean)).tanh()
    return action, (width + (1.0001 - action.square()).log()).sum(-1)


class Critics(nn.Module):
    """Two networks, evaluated as one batched product, that predict discounted sums of signals.

    The result is (2, N, options, signals). Layer norm keeps them from extrapolating wildly to
    actions that have not been tried.
    """

    def __init__(self, inputs: int, width: int, options: int, signals: int) -> None:
        super().__init__()
        self._shape = (2, -1, options, signals)
        sizes = list(pairwise([inputs, width, width, options * signals]))
        self.weights = nn.ParameterList(
            torch.empty(2, a, b).uniform_(-1, 1) / math.sqrt(a) for a, b in sizes
        )
        self.biases = nn.ParameterList(torch.zeros(2, 1, b) for _, b in sizes)
        self.weights[-1].data *= 0.1
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        values = torch.cat([observations, actions], -1).expand(2, -1, -1)
        for depth, (weight, bias) in enumerate(self._layers):
            if depth:
                values = functional.layer_norm(values, values.shape[-1:]).relu_()
            values = torch.baddbmm(bias, values, weight)
        return values.view(self._shape)
