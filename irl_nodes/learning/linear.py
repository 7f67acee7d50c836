"""Rewards w·φ, which can be read, and moved to another arm."""

from collections.abc import Sequence

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Expectation, Features, expectation
from irl_nodes.learning import rules
from irl_nodes.learning.hull import project
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.settings import Settings

# The margin has reached a plateau when this many iterations have taken less than this share off it.
PLATEAU_ITERATIONS, PLATEAU_GAIN = 3, 0.1


class GivenReward(RewardModel):
    """Weights that were learned elsewhere.

    With no demonstration to lead the way, the learner must explore. Critics start near zero, so
    counting each feature down from its best makes whatever has not been tried look worth trying.
    """

    _best = 1.0

    def __init__(self, weights: np.ndarray, replay: Replay) -> None:
        self._replay, self.weights = replay, weights / np.abs(weights).sum()

    def signals(self, rows: np.ndarray) -> np.ndarray:
        return self._replay["features"][rows] - self._best

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        return {}


class LinearReward(GivenReward):
    """Weights that a rule moves until the margin to the demonstrator stops shrinking."""

    _best = 0.0

    def __init__(
        self,
        features: Features,
        demonstrations: Sequence[Episode],
        replay: Replay,
        gamma: float,
        settings: Settings,
    ) -> None:
        self._features = features
        self._margins: list[float] = []
        problem = expectation(features, demonstrations, gamma), features.merits, gamma
        if settings.algo == "apprenticeship":
            step = rules.MaxMargin if settings.projection == "hull" else rules.TwoPoint
            self.rule: rules.Rule = step(*problem, settings.damping)
        else:
            others = {
                "mwal": rules.MultiplicativeWeights,
                "maxent": rules.MaxEnt,
                "bayesian": rules.Bayesian,
            }
            self.rule = others.get(settings.algo, rules.Rule)(*problem)
        starts = np.array([features.along(episode)[0] for episode in demonstrations])
        self.rule.begin(Expectation(starts / (1 - gamma)))
        super().__init__(self.rule.weights, replay)
        self.wants_samples, self.settled = self.rule.wants_samples, False

    def revise(self, trial: Sequence[Episode]) -> dict[str, float]:
        rule = self.rule
        rule.update(expectation(self._features, trial, rule.gamma))
        self.weights = rule.weights / rule.size
        margin = project(rule.shown.mean, rule.points, rule.merits).margin
        self._margins.append(margin)
        earlier = self._margins[-PLATEAU_ITERATIONS - 1 : -PLATEAU_ITERATIONS]
        plateau = bool(earlier) and margin >= (1 - PLATEAU_GAIN) * earlier[0]
        self.settled = plateau or bool(margin <= np.linalg.norm(rule.shown.error))
        if not rule.posterior:
            return {"margin": margin}
        self.interval = rule.posterior.interval() / rule.size
        return {"margin": margin, "r_hat": rule.posterior.r_hat}
