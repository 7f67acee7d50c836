"""Gradient descent for networks so small that the bookkeeping outweighs the arithmetic."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Adam:
    """torch's functional AdamW. Its optimiser classes import the compiler, which takes a second."""

    def __init__(self, network: nn.Module, rate: float, decay: float = 0.0) -> None:
        self.rate, self._decay = rate, decay
        self._parameters: list[Tensor] = list(network.parameters())
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._counts = [torch.zeros(()) for _ in self._parameters]

    def descend(self, loss: Tensor) -> None:
        slopes = [slope.contiguous() for slope in torch.autograd.grad(loss, self._parameters)]
        with torch.no_grad():
            adamw(
                self._parameters, slopes, self._means, self._squares, [], self._counts,
                fused=True, amsgrad=False, maximize=False,
                lr=self.rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=self._decay,
            )  # fmt: skip


@contextmanager
def seeded_on_one_core(seed: int) -> Iterator[None]:
    """Networks this small run faster on one thread, and the other core is the simulator's."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        # Leaving inference mode also turns gradients on, whatever the caller has set.
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
