"""What a run folder says about its training, besides the task, the robot and the networks."""

from dataclasses import replace
from math import sqrt
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from irl_nodes.features.expectations import Features
from irl_sim.errors import IrlError
from irl_sim.files import Section


class Term(Section):
    """One feature's part in the reward: weight × (feature − low) / span.

    `demonstrated` is its μ in the demonstrations, with a standard `error`, and `reached` that of
    the policy that was learned from them, from the same starts. `interval` is 90% credible.
    """

    weight: float
    interval: tuple[float, float] | None = None
    low: float
    span: PositiveFloat
    demonstrated: float
    error: float
    reached: float


class Reward(Section):
    """A linear reward, as it stood at `iteration` of the run that learned it."""

    iteration: int
    features: dict[str, Term]

    @property
    def weights(self) -> np.ndarray:
        return np.array([term.weight for term in self.features.values()])

    def scaling(self, features: Features) -> Features:
        """The features, normalised as they were when the weights were learned."""
        if features.names != list(self.features):
            raise IrlError("the run's task.yaml lists other features than its reward has")
        low, span = np.transpose([(term.low, term.span) for term in self.features.values()])
        return replace(features, low=low, span=span)

    def table(self) -> list[str]:
        lines = [f"{'weight':>8} {'μ shown':>14} {'μ policy':>9}  feature"]
        for name, term in sorted(self.features.items(), key=lambda item: -abs(item[1].weight)):
            interval = "  (90%: {:.2f} to {:.2f})".format(*term.interval) if term.interval else ""
            shown = f"{term.demonstrated:.1f} ± {term.error:.1f}"
            weight = round(term.weight, 3) + 0  # or a weight of nothing may print as -0.000
            lines.append(f"{weight:8.3f} {shown:>14} {term.reached:9.1f}  {name}{interval}")
        return lines


class Match(Section):
    """Distances in μ from the demonstrations, whose own μ has this `size` and standard `error`.

    `mixture` gives the share of each iteration's policy. For any reward with ‖w‖₂ ≤ 1, its value
    is within `mixture_bound` of the demonstrator's, and the kept policy's within `distance`.
    """

    distance: float
    error: float
    size: float
    mixture: dict[int, float]
    mixture_bound: float


class Verdict(Section):
    """Success on starts that played no part in training or in choosing the checkpoint."""

    episodes: PositiveInt
    success_rate: float = Field(ge=0, le=1)
    cloning_success_rate: float | None = None
    hard_hits: int
    kept_iteration: int
    iterations: int
    converged: bool
    steps: int

    @property
    def interval(self) -> tuple[float, float]:
        """Of the success rate, at 95% confidence (Wilson, 1927). scipy.stats is slow to load."""
        rate, spread = self.success_rate, 1.96**2 / self.episodes
        half = sqrt(spread * rate * (1 - rate) + spread**2 / 4)
        return (
            max(0.0, (rate + spread / 2 - half) / (1 + spread)),
            min(1.0, (rate + spread / 2 + half) / (1 + spread)),
        )


class Record(Section):
    version: Literal[1, 2] = 2
    verdict: Verdict
    diagnoses: list[str] = Field(default_factory=list)
    reward: Reward | None = None
    reward_from: str | None = None
    match: Match | None = None
    demonstrations: list[str]
    corrections: list[str] = Field(default_factory=list)
    left_out: dict[str, str]
    gamma: float = Field(gt=0, lt=1)
    seconds: float
    settings: dict[str, Any]

    def summary(self) -> str:
        """The reward, the diagnoses and last the verdict, in plain words."""
        lines = []
        if self.reward and self.match:
            lines += [f"Reward at iteration {self.reward.iteration}:", *self.reward.table()]
        return "\n".join(
            [*lines, *self.match_in_words(), *self.diagnoses, *self.verdict_in_words()]
        )

    def match_in_words(self) -> list[str]:
        if not (match := self.match):
            return []
        return [
            "Many rewards explain the same demonstrations. This is one, not anyone's motives.",
            f"The policy's μ is {match.distance:.1f} from the demonstrations' (length "
            f"{match.size:.1f}, sampling error {match.error:.1f}); the best mixture of the "
            f"policies tried is {match.mixture_bound:.1f} from it.",
        ]

    @property
    def method(self) -> str:
        return "a saved reward" if self.reward_from else str(self.settings.get("algo"))

    def verdict_in_words(self) -> list[str]:
        verdict, cloning = self.verdict, self.verdict.cloning_success_rate
        method = self.method
        baseline = (
            "with nothing to clone" if cloning is None else f"against {cloning:.0%} for cloning"
        )
        lines = [
            f"Success on {verdict.episodes} unseen starts in simulation: "
            f"{verdict.success_rate:.0%} ({method}), {baseline}."
        ]
        if method != "bc":
            lines.append(f"Kept iteration {verdict.kept_iteration} of {verdict.iterations}.")
        if method != "bc" and not verdict.kept_iteration:
            start = (
                "an untrained policy" if self.settings.get("from_scratch") else "the cloning start"
            )
            lines[-1] += f" That is {start}: no learned reward improved on it."
        if not verdict.converged:
            lines.append("Training was stopped before it converged.")
        if verdict.hard_hits:
            lines.append(f"It hit the table or a fixture hard in {verdict.hard_hits} episodes.")
        return lines
