"""Sample a posterior over reward weights, and check that the chains have mixed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

CHAINS = 48
SOFTNESS = 0.25
MIXED = 1.1  # R̂ below this passes the convergence check
MOST_EXTENSIONS = 3


@dataclass(frozen=True)
class Posterior:
    samples: np.ndarray  # (N, features)
    r_hat: float

    @property
    def mean(self) -> np.ndarray:
        return self.samples.mean(0)

    @property
    def converged(self) -> bool:
        return self.r_hat < MIXED

    def interval(self, mass: float = 0.9) -> np.ndarray:
        """Lower and upper ends of the central credible intervals, (2, features)."""
        return np.quantile(self.samples, [(1 - mass) / 2, (1 + mass) / 2], axis=0)


def split_r_hat(draws: np.ndarray) -> float:
    """Gelman and Rubin's ratio for the worst feature, from draws (steps, chains, features)."""
    halves = np.concatenate(np.split(draws[len(draws) % 2 :], 2), axis=1)
    within = halves.var(0, ddof=1).mean(0)
    total = (1 - 1 / len(halves)) * within + halves.mean(0).var(0, ddof=1)
    return float(np.sqrt(total / np.maximum(within, 1e-300)).max())


def sample_posterior(
    log_likelihood: Callable[[np.ndarray], np.ndarray],
    positive: np.ndarray,
    scale: float,
    random: np.random.Generator,
    steps: int = 1000,
) -> Posterior:
    """The prior is normal with this `scale`, cut to w ≥ 0 where `positive`.

    `log_likelihood` takes a batch of weights. Proposals are differences between other chains (ter
    Braak, 2006), which suits any scale and correlation untuned. The first half is discarded, and
    the run is doubled while the chains disagree.
    """

    def as_weights(points: np.ndarray) -> np.ndarray:
        """Positive weights are walked through a softplus, so that no proposal meets a wall."""
        return np.where(positive, SOFTNESS * scale * np.logaddexp(0, points), points)

    def log_density(points: np.ndarray) -> np.ndarray:
        weights, stretch = as_weights(points), -np.logaddexp(0, -points[:, positive]).sum(-1)
        return log_likelihood(weights) - np.square(weights / scale).sum(-1) / 2 + stretch

    size, half = len(positive), CHAINS // 2
    chains = random.normal(0, np.where(positive, 2, scale), (2, half, size))
    densities = np.array([log_density(group) for group in chains])
    draws: list[np.ndarray] = []
    for _ in range(MOST_EXTENSIONS + 1):
        for _ in range(max(steps, len(draws))):
            # One group moves while the other stands still, which keeps the proposal symmetric.
            for moving, still in ((0, 1), (1, 0)):
                a, b = chains[still, random.integers(half, size=(2, half))]
                stride = 2.38 / np.sqrt(2 * size) * random.uniform(0.1, 1.2, (half, 1))
                proposed = (
                    chains[moving] + stride * (a - b) + random.normal(0, 1e-4 * scale, a.shape)
                )
                density = log_density(proposed)
                taken = np.log(random.random(half)) < density - densities[moving]
                chains[moving, taken], densities[moving, taken] = proposed[taken], density[taken]
            draws.append(chains.reshape(CHAINS, size).copy())
        kept = as_weights(np.array(draws[len(draws) // 2 :]))
        posterior = Posterior(kept.reshape(-1, size), split_r_hat(kept))
        if posterior.converged:
            break
    return posterior
