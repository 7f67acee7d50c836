"""What demonstrations in an unknown environment tell about their task, before any learning."""

from collections.abc import Sequence

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features

SPARE = 1.3  # times the steps that the demonstrations take to settle
WORTH = 0.8  # of the length; a steady approach would give just under 1
FEWEST = 10  # steps
RISE = 0.05


def steps_needed(episodes: Sequence[Episode], scale: np.ndarray) -> int | None:
    """If episodes of one length arrive early and then idle, a length that leaves most of that out.

    Practice is then spent on getting there instead of on waiting for the time limit.
    """
    length = len(episodes[0])
    if any(len(episode) != length or episode.terminated for episode in episodes):
        return None
    seen = np.array([episode.observations for episode in episodes]) / scale
    to_go = np.linalg.norm(seen - seen[:, -1:], axis=-1).mean(0)
    jitter = np.median(to_go[2 * length // 3 :])
    # An observation may jump just after a reset, which is no arrival.
    if length < 2 * FEWEST or to_go[FEWEST // 3] <= 2.5 * jitter:
        return None
    needed = round(SPARE * (np.flatnonzero(to_go > 1.5 * jitter + 0.02 * to_go[0])[-1] + 1))
    return max(needed, FEWEST) if needed <= WORTH * length else None


def merits_among(features: Features, episodes: Sequence[Episode]) -> np.ndarray:
    """Features in [0, 1] that no demonstration lowers from start to end, and that they raise.

    Their weights may not turn negative, or a learner that gets there sooner is taught to dawdle.
    """
    courses = [features.along(episode) for episode in episodes]
    values, rises = np.vstack(courses), np.array([course[-1] - course[0] for course in courses])
    bounded = (values.min(0) >= 0) & (values.max(0) <= 1)
    return bounded & (rises.min(0) > -RISE) & (rises.mean(0) > RISE)
