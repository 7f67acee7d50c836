"""How `irl_nodes.learn` departs from the settings that suit the arm."""

from typing import Any

from irl_nodes.learning.replay import Encoding
from irl_nodes.learning.settings import Settings

SHORT = 60  # steps

# In a long episode of an unknown kind, an action may take many steps to show its effect.
PATIENT: dict[str, Any] = {
    "critic_width": 128,
    "lookahead": 5,
    "target_rate": 0.02,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "foresight": 0.0,
}

# In a short episode an action's effect shows at once, so learning can be hastier and make more of
# each step. On long ones that is unstable.
HASTY: dict[str, Any] = {
    "updates_per_step": 0.36,
    "eager_updates": 8000,
    "target_rate": 0.07,
    "learning_rate": 5e-3,
    "weight_decay": 0.2,
    "batch": 192,
    "demonstrated_share": 0.4,
    "averaging_rate": 0.009,
    "critic_warm_up": 50,
    "noise": 0.15,
    "slips": 0.02,
    "blur": 0.13,
    "cloning_weight": 30.0,
    "cloning_half_life": 200,
}
# A round is one episode: an actor this quick soon finds the critics' mistakes, and only trying them
# out corrects those. One that fails may go on for far longer than any demonstration.
BY_EPISODE: dict[str, Any] = {
    "solve_steps": 650,
    "discriminator_updates": 1,
    "discriminator_pace": 1 / 8,
}
# A step of TRPO needs more than one episode.
ON_POLICY: dict[str, Any] = {
    "round_steps": 250,
    "coarse_rounds": 3,
    "fine_rounds": 3,
    "discriminator_updates": 31,
}
MOST_EFFECTS = 8000  # observations² × actions, beyond which foresight costs more than the critics


def hasty(longest: int, encoding: Encoding, on_policy: bool) -> dict[str, Any]:
    """For demonstrations of at most `longest` steps."""
    if on_policy:
        return HASTY | ON_POLICY
    affordable = 0 < len(encoding.centre) ** 2 * encoding.layout.continuous <= MOST_EFFECTS
    sized = {"round_steps": max(longest, 10), "foresight": Settings.foresight * affordable}
    return HASTY | BY_EPISODE | sized
