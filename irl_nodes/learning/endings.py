"""Whether a demonstration ended because the environment did. Recordings seldom say."""

import numpy as np
from scipy.spatial.distance import cdist

NEIGHBOURS = 5


def look_terminal(lasts: np.ndarray, terminal: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each last observation is nearer to the learner's `terminal` ones than to `others`.

    Both sides are thinned to the same size, so that neither wins by being denser.
    """
    if len(terminal) < NEIGHBOURS:
        return np.zeros(len(lasts), bool)
    others = others[np.linspace(0, len(others) - 1, len(terminal) + 2).astype(int)[1:-1]]
    near = [np.sort(cdist(lasts, side))[:, :NEIGHBOURS].mean(1) for side in (terminal, others)]
    return near[0] < near[1]
