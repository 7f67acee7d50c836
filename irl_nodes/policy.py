"""A trained policy, in numpy: the robot's computer needs no torch."""

from dataclasses import dataclass

import numpy as np

LOG_STD_RANGE = (-3.0, 0.0)


@dataclass(frozen=True)
class ActionLayout:
    """An action is C numbers between `low` and `high`, then one of `choices` if there are any.

    Networks work with the numbers scaled to [−1, 1] and with the index of the choice. An action
    that is nothing but a choice is an integer.
    """

    low: np.ndarray
    high: np.ndarray
    choices: np.ndarray

    @property
    def continuous(self) -> int:
        return len(self.low)

    @property
    def options(self) -> int:
        return max(len(self.choices), 1)

    def join(self, scaled: np.ndarray, index: np.ndarray) -> np.ndarray:
        if not self.continuous:
            return self.choices[index].astype(np.int64)
        parts = [self.low + (scaled + 1) / 2 * (self.high - self.low)]
        if len(self.choices):
            parts.append(self.choices[index][..., None])
        return np.concatenate(parts, -1, dtype=np.float32)

    def split(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `join` for a batch: (N, C) and (N,)."""
        actions = actions.reshape(len(actions), -1)
        scaled = (actions[:, : self.continuous] - self.low) / (self.high - self.low) * 2 - 1
        if not len(self.choices):
            return scaled.clip(-1, 1), np.zeros(len(actions), np.int64)
        return scaled.clip(-1, 1), np.abs(actions[:, -1:] - self.choices).argmin(-1)


@dataclass(frozen=True)
class Policy:
    """A ReLU network from raw observations to C means, C spreads and a logit for each choice."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    layout: ActionLayout

    @property
    def sizes(self) -> tuple[int, int]:
        """The lengths of an observation and of an action."""
        return len(self.weights[0]), self.layout.continuous + bool(len(self.layout.choices))

    def act(self, observation: np.ndarray) -> np.ndarray:
        """The most likely action for one observation, or for each of a batch."""
        mean, _, logits = self._heads(observation)
        return self.layout.join(np.tanh(mean), logits.argmax(-1))

    def sample(
        self,
        observation: np.ndarray,
        random: np.random.Generator,
        noise: np.ndarray | float = 0.0,
        slips: np.ndarray | float = 0.0,
    ) -> np.ndarray:
        """A draw from the policy, with further `noise` and a chance of `slips` to any choice."""
        mean, spread, logits = self._heads(observation)
        low, high = LOG_STD_RANGE
        std = np.exp(low + (high - low) * (np.tanh(spread) + 1) / 2)
        scaled = np.tanh(random.normal(mean, std)) + noise * random.normal(size=mean.shape)
        logits = logits * (random.random((*logits.shape[:-1], 1)) >= slips)
        index = (logits + random.gumbel(size=logits.shape)).argmax(-1)
        return self.layout.join(scaled.clip(-1, 1), index)

    def stochastic(self, seed: int) -> "Policy":
        """The same policy, with an `act` that draws."""
        return Drawing(self.weights, self.biases, self.layout, np.random.default_rng(seed))

    def tensors(self) -> dict[str, np.ndarray]:
        """Everything that `from_tensors` needs."""
        named = {f"action.{key}": value for key, value in vars(self.layout).items()}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named |= {f"layer.{layer}.weight": weight, f"layer.{layer}.bias": bias}
        return {key: np.ascontiguousarray(value, np.float32) for key, value in named.items()}

    @classmethod
    def from_tensors(cls, named: dict[str, np.ndarray]) -> "Policy":
        layers = range(sum(key.endswith(".weight") for key in named))
        return cls(
            [named[f"layer.{layer}.weight"] for layer in layers],
            [named[f"layer.{layer}.bias"] for layer in layers],
            ActionLayout(named["action.low"], named["action.high"], named["action.choices"]),
        )

    def _heads(self, observation: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = np.asarray(observation, np.float32)
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = np.maximum(values @ weight + bias, 0)
        values = values @ self.weights[-1] + self.biases[-1]
        size = self.layout.continuous
        return values[..., :size], values[..., size : 2 * size], values[..., 2 * size :]


@dataclass(frozen=True)
class Drawing(Policy):
    random: np.random.Generator

    def act(self, observation: np.ndarray) -> np.ndarray:
        return self.sample(observation, self.random)
