"""What the loop asks of a policy optimiser."""

from dataclasses import dataclass

import numpy as np

from irl_nodes.learning.networks import Actor
from irl_nodes.learning.replay import Replay
from irl_nodes.learning.reward import RewardModel
from irl_nodes.learning.settings import Settings


@dataclass
class Optimiser:
    """Improves `_actor`, which explores. `steady_actor` is the one to try and to keep."""

    _actor: Actor
    _reward: RewardModel
    _replay: Replay
    _gamma: float
    _settings: Settings
    _random: np.random.Generator

    on_policy = False  # whether it can learn only from the current actor's own draws

    def __post_init__(self) -> None:
        self.steady_actor = self._actor

    def improve(self, steps: int) -> None:
        """Do the learning that this many new environment steps are worth."""
        raise NotImplementedError
