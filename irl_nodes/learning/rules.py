"""How each method moves the weights of a reward w·φ, given the μ of one more policy.

Rules are plain arithmetic on feature sums, so the simulator and the tabular solvers share them.
"""

import numpy as np
from scipy.special import softmax

from irl_nodes.features.expectations import Expectation
from irl_nodes.learning.hull import project
from irl_nodes.learning.mcmc import Posterior, sample_posterior


class Rule:
    """Weights that stay as they are: equal, unless they are set. The others build on it.

    `merits` marks the weights that must not be negative.
    """

    wants_samples = False
    posterior: Posterior | None = None

    def __init__(self, shown: Expectation, merits: np.ndarray, gamma: float) -> None:
        self.shown, self.merits, self.gamma = shown, merits, gamma
        self.weights = np.full(len(merits), 1 / len(merits))
        self.trials: list[Expectation] = []

    @property
    def points(self) -> np.ndarray:
        """The μ of each policy so far."""
        return np.array([trial.mean for trial in self.trials])

    @property
    def size(self) -> float:
        """What the weights are divided by, to give a reward that spans about one unit."""
        return max(np.abs(self.weights).sum(), 1e-12)

    def begin(self, still: Expectation) -> None:
        """Before any trial, given the μ of standing still."""

    def update(self, trial: Expectation) -> None:
        self.trials.append(trial)
        self.weights = self._next(trial)

    def _next(self, trial: Expectation) -> np.ndarray:
        return self.weights


class MaxMargin(Rule):
    """Abbeel and Ng (2004): w points from the hull of the policies' μ to μ_E, and ‖w‖₂ = 1.

    With `damping`, w moves only part of the way there, because a solver that is not exact needs
    time with each reward. Within the sampling error of μ_E the direction is noise, and w stays.
    But a mixture can match where no single policy does. So once the hull has closed, the w of
    such a solver moves towards whatever its latest policy plainly lacks.
    """

    PLAINLY = 4  # times the sampling error
    SKIPPED = 0.75  # of one feature's μ_E: a policy that lacks this much leaves a stage out

    def __init__(
        self, shown: Expectation, merits: np.ndarray, gamma: float, damping: float = 0.0
    ) -> None:
        super().__init__(shown, merits, gamma)
        self._damping, self.margin = damping, np.inf
        self.weights /= np.linalg.norm(self.weights)

    def _next(self, trial: Expectation) -> np.ndarray:
        gap = self._gap(trial)
        self.margin = float(np.linalg.norm(gap))
        error = np.linalg.norm(self.shown.error) + 1e-9
        if self.margin <= error:
            gap = project(self.shown.mean, trial.mean[None], self.merits).gap
            skipped = (gap > np.maximum(error, self.SKIPPED * self.shown.mean)).any()
            if not (self._damping and (skipped or np.linalg.norm(gap) > self.PLAINLY * error)):
                return self.weights
        kept = self._damping if len(self.trials) > 1 else 0.0
        weights = kept * self.weights + (1 - kept) * gap / np.linalg.norm(gap)
        return weights / np.linalg.norm(weights)

    def _gap(self, trial: Expectation) -> np.ndarray:
        return project(self.shown.mean, self.points, self.merits).gap


class TwoPoint(MaxMargin):
    """Their cheaper step: project only on the line from the last projection to the newest μ."""

    def _gap(self, trial: Expectation) -> np.ndarray:
        last = self._projection if len(self.trials) > 1 else trial.mean
        pair = np.array([last, trial.mean])
        mixture = project(self.shown.mean, pair, self.merits)
        self._projection: np.ndarray = mixture.shares @ pair
        return mixture.gap


class MultiplicativeWeights(Rule):
    """Syed and Schapire (2007): wᵢ ∝ exp(η Σₜ (1 − γ)(μ_E − μₜ)ᵢ), on the simplex.

    The policy is pushed to beat the demonstrator in every merit, so it may outdo a slow one.
    Any other feature enters twice, once with each sign.
    """

    def __init__(
        self, shown: Expectation, merits: np.ndarray, gamma: float, rate: float = 2.0
    ) -> None:
        super().__init__(shown, merits, gamma)
        self._rate = rate

    def _next(self, trial: Expectation) -> np.ndarray:
        behind = self._rate * (1 - self.gamma) * (self.shown.mean - self.points).sum(0)
        shares = softmax([behind, np.where(self.merits, -np.inf, -behind)])
        return shares[0] - shares[1]


class MaxEnt(Rule):
    """Ziebart (2010): climb a soft-optimal demonstrator's likelihood, along μ_E − μ.

    Each component is divided by its spread between episodes, and moves in proportion to its
    weight. That changes the pace, not the point where the gradient vanishes.
    """

    wants_samples = True
    RATE, FLOOR = 0.25, 0.02
    ALWAYS, CONSTRAINT = 0.98, 1 / 3

    @property
    def size(self) -> float:
        """Here it has a meaning: set against λ, it is the demonstrator's care."""
        return 1.0

    def begin(self, still: Expectation) -> None:
        """Take a first, full step against standing still, which clears the weight of any merit
        that the demonstrator plainly gives up.

        In a merit that the demonstrator never gives up, the likelihood rises with the weight
        without end. A policy that follows the demonstrations would never show that gradient, so
        such a weight starts high: at `CONSTRAINT` times all the others together.
        """
        weights = self._climb(still, rate=1.0)
        kept = self.merits & ((1 - self.gamma) * self.shown.mean > self.ALWAYS)
        weights[kept] = max(self.CONSTRAINT * np.abs(weights[~kept]).sum(), self.FLOOR)
        self.weights = weights / max(np.abs(weights).sum(), self.FLOOR)

    def _next(self, trial: Expectation) -> np.ndarray:
        return self._climb(trial, self.RATE / np.sqrt(1 + len(self.trials) / 4))

    def _climb(self, trial: Expectation, rate: float) -> np.ndarray:
        spread = self.shown.sums.std(0) + trial.sums.std(0) + self.FLOOR / (1 - self.gamma)
        gradient = np.tanh((self.shown.mean - trial.mean) / spread)
        weights = self.weights + rate * (np.abs(self.weights) + self.FLOOR) * gradient
        return np.where(self.merits, weights.clip(min=0), weights)


class Bayesian(Rule):
    """Ramachandran and Amir (2007): the reward is the posterior mean.

    The exact likelihood needs a solved policy for every w. In its place, the demonstrator picks a
    whole episode τ with probability ∝ exp((1 − γ) w·Σγᵗφ), from among all episodes seen so far.
    """

    PRIOR_SCALE = 10.0

    def _next(self, trial: Expectation) -> np.ndarray:
        shown = (1 - self.gamma) * self.shown.sums
        seen = np.vstack([shown, *((1 - self.gamma) * past.sums for past in self.trials)])

        def log_likelihood(weights: np.ndarray) -> np.ndarray:
            returns = weights @ seen.T
            # scipy's logsumexp costs more in checks than this does, at every step of the chains.
            most = returns.max(-1)
            normaliser = most + np.log(np.exp(returns - most[:, None]).sum(-1))
            return weights @ shown.sum(0) - len(shown) * normaliser

        random = np.random.default_rng(len(self.trials))
        self.posterior = sample_posterior(log_likelihood, self.merits, self.PRIOR_SCALE, random)
        return self.posterior.mean
