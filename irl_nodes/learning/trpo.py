"""Trust region policy optimisation (Schulman et al., 2015), with which GAIL was published.

It learns from fresh rollouts alone, so it needs far more of them than the actor-critic.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, cg
from torch import Tensor
from torch.distributions import Categorical, Normal, kl_divergence
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from irl_nodes.learning.descent import Adam
from irl_nodes.learning.networks import log_std, perceptron
from irl_nodes.learning.optimiser import Optimiser

MAX_KL, DAMPING, TRACE = 0.01, 0.1, 0.97
CG_STEPS, BACKTRACKS, VALUE_UPDATES = 10, 10, 50


class Trpo(Optimiser):
    on_policy = True

    def __post_init__(self) -> None:
        super().__post_init__()
        replay, settings = self._replay, self._settings
        self._value = perceptron(len(replay.encoding.centre), settings.width // 2, 1)
        self._value_steps = Adam(self._value, settings.learning_rate)
        self._used = replay.size

    def improve(self, steps: int) -> None:
        """One step, on what has been added to the replay since the last."""
        replay = self._replay
        rows, self._used = np.arange(self._used, replay.size), replay.size
        observations, actions, choices = (
            torch.from_numpy(replay[key][rows]) for key in ("observation", "action", "choice")
        )
        unsquashed = actions.clamp(-1 + 1e-6, 1 - 1e-6).atanh()
        acted = torch.from_numpy(rows < replay["last"][rows])

        def distributions() -> tuple[Normal, Categorical]:
            mean, spread, logits = self.steady_actor(observations)
            return Normal(mean, log_std(spread).exp(), False), Categorical(None, logits, False)

        def log_chance(moves: Normal, picks: Categorical) -> Tensor:
            return moves.log_prob(unsquashed).sum(-1) + picks.log_prob(choices)

        with torch.no_grad():
            old = distributions()
            before = log_chance(*old)
            # The gradient of causal entropy is that of a reward −log π (Ho and Ermon, eq. 18).
            surprise = (1.000001 - actions.square()).log().sum(-1) - before
            bonus = self._settings.entropy * (surprise * acted).numpy()
            rewards = self._reward.signals(rows) @ self._reward.weights + bonus
            values = self._value(observations)[:, 0].numpy() / (1 - self._gamma)
        advantages = self._advantages(rows, rewards, values)
        self._fit_value(observations, torch.from_numpy((advantages + values) * (1 - self._gamma)))
        gains = torch.from_numpy(advantages)[acted]
        gains = (gains - gains.mean()) / (gains.std(correction=0) + 1e-8)

        def objective() -> tuple[Tensor, Tensor]:
            moves, picks = distributions()
            ratio = (log_chance(moves, picks) - before).exp()
            drift = kl_divergence(old[0], moves).sum(-1) + kl_divergence(old[1], picks)
            return (ratio[acted] * gains).mean(), drift[acted].mean()

        self._step_within_trust(objective)

    def _advantages(self, rows: np.ndarray, rewards: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Generalised advantage estimates. A terminal state lasts for ever, as in μ."""
        gamma, is_last = self._gamma, rows == self._replay["last"][rows]
        ended = self._replay.ended(rows)
        values[ended] = rewards[ended] / (1 - gamma)
        advantages = np.zeros_like(values)
        for index in np.flatnonzero(~is_last)[::-1]:
            future = values[index + 1] + TRACE * advantages[index + 1]
            advantages[index] = rewards[index] + gamma * future - values[index]
        return advantages

    def _fit_value(self, observations: Tensor, targets: Tensor) -> None:
        for rows in self._random.integers(len(targets), size=(VALUE_UPDATES, self._settings.batch)):
            self._value_steps.descend(
                (self._value(observations[rows])[:, 0] - targets[rows]).square().mean(),
            )

    def _step_within_trust(self, objective: Callable[[], tuple[Tensor, Tensor]]) -> None:
        parameters = list(self.steady_actor.parameters())

        def gradient(of: Tensor, again: bool = False) -> Tensor:
            parts = torch.autograd.grad(of, parameters, retain_graph=True, create_graph=again)
            return torch.cat([part.reshape(-1) for part in parts])

        gain, drift = objective()
        uphill, slope = gradient(gain).numpy(), gradient(drift, again=True)

        def fisher(vector: np.ndarray) -> np.ndarray:
            return gradient(slope @ torch.from_numpy(vector)).numpy() + DAMPING * vector

        matrix = LinearOperator((len(uphill),) * 2, fisher, dtype=np.float32)
        direction, _ = cg(matrix, uphill, maxiter=CG_STEPS)
        step = torch.from_numpy(direction) * float(
            np.sqrt(2 * MAX_KL / (direction @ fisher(direction) + 1e-12))
        )
        with torch.no_grad():
            start = parameters_to_vector(parameters)
            for halvings in range(BACKTRACKS):
                vector_to_parameters(start + step / 2**halvings, parameters)
                new_gain, drift = objective()
                if new_gain > gain and drift <= MAX_KL:
                    return
            vector_to_parameters(start, parameters)
