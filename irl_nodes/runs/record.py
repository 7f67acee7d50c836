"""What a run folder says about its training, besides the task, the robot and the networks."""

from typing import Any, Literal

from irl_sim.files import Section


class Term(Section):
    """One feature's part in the reward: weight × (feature − low) / span.

    `demonstrated` is its μ in the demonstrations, with a standard `error`.
    """

    weight: float
    low: float
    span: float
    demonstrated: float
    error: float


class Reward(Section):
    """A linear reward, as it stood at `iteration`."""

    iteration: int
    features: dict[str, Term]


class Verdict(Section):
    """Success on starts that played no part in training or in choosing the checkpoint."""

    episodes: int
    success_rate: float
    cloning_success_rate: float
    hard_hits: int
    kept_iteration: int
    iterations: int
    converged: bool
    steps: int
    seconds: float


class Record(Section):
    version: Literal[1] = 1
    settings: dict[str, Any]
    gamma: float
    demonstrations: list[str]
    left_out: dict[str, str]
    verdict: Verdict
    reward: Reward | None = None

    def summary(self) -> str:
        """The verdict and the reward in plain words."""
        verdict = self.verdict
        lines = [
            f"Success on {verdict.episodes} unseen starts in simulation: {verdict.success_rate:.0%} "
            f"({self.settings['algo']}), against {verdict.cloning_success_rate:.0%} for cloning."
        ]
        if self.settings["algo"] != "bc":
            lines.append(f"Kept iteration {verdict.kept_iteration} of {verdict.iterations}.")
            if not verdict.kept_iteration:
                start = (
                    "an untrained policy" if self.settings["from_scratch"] else "the cloning start"
                )
                lines[-1] += f" That is {start}: no learned reward improved on it."
            if not verdict.converged:
                lines.append("Training was stopped before it converged.")
        if verdict.hard_hits:
            lines.append(
                f"It hit the table or a fixture hard in {verdict.hard_hits} of those episodes."
            )
        if self.reward:
            lines.append(f"Reward weights at iteration {self.reward.iteration}:")
            terms = sorted(self.reward.features.items(), key=lambda item: -abs(item[1].weight))
            lines += [f"  {term.weight:6.3f}  {name}" for name, term in terms]
        return "\n".join(lines)
