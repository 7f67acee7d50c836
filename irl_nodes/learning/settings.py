"""Everything that shapes a training run. Schedules count steps, so a seed repeats exactly."""

from dataclasses import dataclass

# `equal` and `bc` are baselines: fixed equal weights on the features, and cloning.
ALGORITHMS = ("apprenticeship", "gail", "bc", "equal")


@dataclass(frozen=True)
class Settings:
    algo: str = "apprenticeship"
    seed: int = 0
    from_scratch: bool = False

    # Schedule. An iteration is one trial, one revision of the reward, and `rounds` rounds.
    rounds: int = 4
    round_steps: int = 400
    updates_per_step: float = 0.35
    min_iterations: int = 4
    max_iterations: int = 80
    patience: int = 25

    # Networks.
    width: int = 128
    learning_rate: float = 1e-3
    batch: int = 128
    demonstrated_share: float = 0.25

    # Soft actor-critic.
    lookahead: int = 3
    target_rate: float = 0.02
    entropy: float = 0.01
    choice_temperature: float = 0.015
    noise: float = 0.3
    slips: float = 0.06

    # Cloning: the start, and the term that keeps the policy near it.
    cloning_updates: int = 1500
    cloning_noise: float = 0.03
    cloning_weight: float = 10.0
    cloning_half_life: int = 1500
    critic_warm_up: int = 400

    # Apprenticeship learning.
    smoothing: float = 0.25

    # GAIL.
    discriminator_updates: int = 10
    discriminator_noise: float = 0.1
    discriminator_rate: float = 1e-3
    gradient_penalty: float = 0.1
    sees_actions: bool = True
    recent: int = 20000
    value_scale: float = 5.0
    vector: bool = True
    averaging: float = 0.005
    shape: int = 2
    lr_half: float = 5000
    junk: float = 0.25
    phi: int = 0
    decay: float = 0.0
    lasso: float = 0.0
    dlasso: float = 0.0

    @property
    def linear(self) -> bool:
        """Whether the reward is w·φ."""
        return self.algo in ("apprenticeship", "equal")
