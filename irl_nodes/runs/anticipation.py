"""Show a policy the arm as it will be once its commands have arrived."""

from dataclasses import replace

import numpy as np

from irl_sim.state import STEP, State


class Anticipation:
    """A policy that sees its own moves late overshoots, and circles its goal for ever.

    Only the last step's motion is anticipated. So the lag of an arm that sags or is blocked, which
    will not be made up, stays in sight.
    """

    def __init__(self, sent: np.ndarray) -> None:
        self._sent, self._shift = sent, np.zeros(3)

    def __call__(self, state: State, sent: np.ndarray) -> State:
        """Call once a `STEP`, with where the tool was last sent."""
        step = sent - self._sent
        shift = (sent - state.tool).clip(np.minimum(step, 0), np.maximum(step, 0))
        velocity = state.velocity.copy()
        velocity[:3] += (shift - self._shift) / STEP
        self._sent, self._shift = sent, shift
        positions = state.positions + state.held[:, None] * shift
        return replace(state, tool=state.tool + shift, positions=positions, velocity=velocity)
