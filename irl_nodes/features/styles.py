"""Demonstrations that go about a task in different ways."""

from collections.abc import Mapping

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features

# One style comes this much nearer to a feature's extreme than another, and each keeps within half.
STYLE_GAP = 0.5
SMALLEST_STYLE = 0.15  # share of the episodes


def styles(features: Features, episodes: Mapping[str, Episode]) -> tuple[list[str], dict[str, str]]:
    """The episodes of the commonest style, and for each of the others, how it differs.

    A style goes somewhere that another never does, so extremes are compared. Unlike sums, they
    do not depend on pace or on where the objects lay.
    """
    names = np.array(list(episodes))
    values = [features.along(episode) for episode in episodes.values()]
    extremes = np.array([np.concatenate([one.min(0), one.max(0)]) for one in values])
    groups, causes = np.zeros((len(names), 0), bool), []
    for column, reached in enumerate(extremes.T):
        high = reached > (reached.min() + reached.max()) / 2
        if min(high.sum(), (~high).sum()) >= max(1, SMALLEST_STYLE * len(names)):
            gap = reached[high].min() - reached[~high].max()
            if gap > max(STYLE_GAP, 2 * np.ptp(reached[high]), 2 * np.ptp(reached[~high])):
                groups = np.column_stack([groups, high])
                causes.append(features.names[column % len(features.names)])
    same = (groups[:, None] == groups).all(-1)
    model = same.sum(1).argmax()
    differences = {
        str(name): ", ".join(dict.fromkeys(np.array(causes)[group != groups[model]]))
        for name, group in zip(names[~same[model]], groups[~same[model]], strict=True)
    }
    return names[same[model]].tolist(), differences
