"""How `irl_nodes.learn` departs from the settings that suit the arm."""

from typing import Any

from irl_nodes.learning.replay import Encoding

SHORT = 60  # steps
PATIENT: dict[str, Any] = {"critic_width": 128}

# In a short episode an action's effect shows at once, so learning can be hastier and make more of
# each step. On long ones that is unstable.
HASTY: dict[str, Any] = {
    "updates_per_step": 0.36,
    "eager_updates": 8000,
    "lookahead": 2,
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
SOLVE_STEPS = 650
ON_POLICY_STEPS = 250  # a round's, which must hold enough for a step of TRPO
MOST_EFFECTS = 400  # observations times actions, beyond which foresight costs more than the critics


def hasty(longest: int, encoding: Encoding, on_policy: bool) -> dict[str, Any]:
    """For demonstrations of at most `longest` steps. A round is one episode: an actor this quick
    soon finds the critics' mistakes, and only trying them out corrects those."""
    steps = ON_POLICY_STEPS if on_policy else max(longest, 10)
    effects = len(encoding.centre) * encoding.layout.continuous
    return HASTY | {
        "round_steps": steps,
        "coarse_rounds": -(-SOLVE_STEPS // steps),
        "fine_rounds": -(-SOLVE_STEPS // steps),
        "discriminator_updates": round(steps / 8),
        "foresight": 1.5 if 0 < effects <= MOST_EFFECTS else 0.0,
    }
