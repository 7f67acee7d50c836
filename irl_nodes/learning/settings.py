"""Everything that shapes a training run. Schedules count steps, so a seed repeats exactly."""

from dataclasses import dataclass, replace

# `bc` and `equal` are baselines: cloning, and fixed equal weights on the features.
ALGORITHMS = ("apprenticeship", "mwal", "maxent", "bayesian", "gail", "bc", "equal")
CHOICES = {
    "algo": ALGORITHMS,
    "optimiser": ("sac", "trpo"),
    "projection": ("hull", "two-point"),
}


@dataclass(frozen=True)
class Settings:
    algo: str = "apprenticeship"
    seed: int = 0
    from_scratch: bool = False
    optimiser: str = "sac"
    projection: str = "hull"  # apprenticeship's step
    damping: float = 0.75  # the share of w that such a step leaves as it is
    states_only: bool = False  # whether GAIL's discriminator is denied the actions
    entropy: float = 0.01  # λ, in units of reward per nat
    gamma: float | None = None  # by default, from the demonstrations' length

    # An iteration is one trial, one revision of the reward, and then a solve of several rounds.
    # Solves are coarse while the reward still moves, and fine once it has settled.
    coarse_rounds: int = 4
    fine_rounds: int = 6
    round_steps: int = 400  # at least, as a round holds whole episodes
    solve_steps: int | None = None  # in place of those numbers of rounds
    updates_per_step: float = 0.45
    eager_updates: int = 0  # this many come at twice that rate
    min_iterations: int = 4
    max_iterations: int = 80
    max_steps: int | None = None
    patience: int = 20

    width: int = 128
    critic_width: int = 64
    learning_rate: float = 2.5e-3
    batch: int = 128

    # Soft actor-critic.
    demonstrated_share: float = 0.25
    lookahead: int = 2  # more would blame an action for the exploration that follows it
    target_rate: float = 0.05
    averaging_rate: float = 0.005
    critic_warm_up: int = 400
    slowing: int = 5000  # updates after which the learning rate has halved
    noise: float = 0.3
    slips: float = 0.06
    blur: float = 0.0  # noise on the first batches' observations, which stands in for more data
    weight_decay: float = 0.1  # the critics'
    foresight: float = 1.5  # the critics see an observation this many of the action's steps on

    # Cloning: the start, and the fading term that keeps the policy near it.
    cloning_updates: int = 1500
    cloning_noise: float = 0.03
    cloning_weight: float = 10.0
    cloning_half_life: int = 1500

    # GAIL.
    discriminator_updates: int = 10  # in each round, or more if the pace asks for it
    discriminator_pace: float = 0.0  # updates for each step
    discriminator_noise: float = 0.1
    gradient_penalty: float = 0.1
    discriminator_memory: int = 20_000

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key)) not in choices:
                kind = "algorithm" if key == "algo" else key
                raise ValueError(f"unknown {kind} '{value}'; choose from: {', '.join(choices)}")
        if self.algo == "bc" and self.from_scratch:
            raise ValueError(
                "bc is nothing but fitting demonstrated actions, so it cannot be from scratch"
            )
        if not 0 < self.entropy < 10:
            raise ValueError("entropy must lie between 0 and 10")
        if self.gamma is not None and not 0 < self.gamma < 1:
            raise ValueError("gamma must lie between 0 and 1")

    def for_repeats(self, repeats: int) -> "Settings":
        """For episodes that repeat one skill. Each time earns only its share of the reward, and
        takes more practice, during which the reward must keep still and the networks supple."""
        return replace(
            self,
            entropy=self.entropy / repeats,
            damping=self.damping ** (1 / repeats**2),
            critic_width=self.critic_width * repeats,
            slowing=self.slowing * repeats**2,
        )

    def without_demonstrations(self, grasping: bool) -> "Settings":
        """With nobody to lead the way the critics need more room. A grasp takes long to discover,
        and the networks must still be supple by then."""
        return replace(
            self,
            from_scratch=True,
            critic_width=2 * self.critic_width,
            slowing=self.slowing * (3 if grasping else 1),
        )

    @property
    def linear(self) -> bool:
        """Whether the reward is w·φ."""
        return self.algo not in ("gail", "bc")
