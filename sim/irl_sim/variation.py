"""The ways in which a real arm differs from the ideal one, drawn anew for each practice episode."""

from dataclasses import dataclass

import numpy as np

from irl_sim.state import CONTROL_PERIOD

MOST_LATENCY = 0.08  # s, from a joint's measurement to the start of the answering move
MOST_LAG = 0.3  # share of each step that the arm's controller leaves undone
MOST_GRIPPER_DELAY = 2  # control periods
GRIPPER_SPEEDS = 0.5, 1.2  # times the profile's
MOST_SPREAD = 0.5  # of masses and of friction, as a share
MOST_POSE_NOISE = 0.004  # m, standard deviation along each axis


@dataclass(frozen=True)
class Variation:
    """One value for each of N worlds."""

    latency: np.ndarray
    lag: np.ndarray
    gripper_delay: np.ndarray
    gripper_speed: np.ndarray
    mass: np.ndarray
    friction: np.ndarray
    pose_noise: np.ndarray

    @classmethod
    def draw(cls, random: np.random.Generator, count: int, strength: float) -> "Variation":
        """At a `strength` of 0 the worlds are ideal; at 1 they range from ideal to worst."""
        harshness = strength * random.random(count)

        def between(low: float, high: float, ideal: float) -> np.ndarray:
            return ideal + np.sqrt(harshness) * (random.uniform(low, high, count) - ideal)

        return cls(
            between(0, MOST_LATENCY, 0),
            between(0, MOST_LAG, 0),
            between(0, MOST_GRIPPER_DELAY, 0).round().astype(int),
            between(*GRIPPER_SPEEDS, 1),
            between(1 - MOST_SPREAD, 1 + MOST_SPREAD, 1),
            between(1 - MOST_SPREAD, 1 + MOST_SPREAD, 1),
            between(0, MOST_POSE_NOISE, 0),
        )

    def followed(self, sent: list[np.ndarray], measured: np.ndarray) -> np.ndarray:
        """Where late, soft arms head for, (N, J), given the last three targets, newest last."""
        ages = np.arange(len(sent))[::-1, None]
        shares = (1 - np.abs(ages - self.latency / CONTROL_PERIOD)).clip(min=0)
        target = (shares[..., None] * sent).sum(0)
        return target - self.lag[:, None] * (target - measured)
