"""What can make a learned reward misleading, in plain words. Each check returns its findings."""

from collections.abc import Mapping, Sequence

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Expectation, Features

CONSTANT = 0.02  # a range of a normalised feature below this
COLLINEAR = 1e-3  # a share of variance below this is left once the others are known
FEWEST, MOST_ERROR = 5, 0.1
MOST_PADDING = 0.6  # share of an episode's μ that may come from after its end


def redundant_features(features: Features, episodes: Sequence[Episode]) -> list[str]:
    values, names = np.concatenate([features.along(e) for e in episodes]), np.array(features.names)
    varies = np.ptp(values, axis=0) >= CONSTANT
    findings = []
    if not varies.all():
        findings.append(
            f"Constant in the demonstrations and under the policy: {', '.join(names[~varies])}. "
            "The data do not tell how much that matters, only at most that it is kept so."
        )
    if varies.sum() > 1:
        correlation = np.corrcoef(values[:, varies].T) + 1e-9 * np.eye(varies.sum())
        collinear = 1 / np.diag(np.linalg.inv(correlation)) < COLLINEAR
        if collinear.any():
            findings.append(
                f"Collinear: {', '.join(names[varies][collinear])}. Each follows from other "
                "features, so weight can shift among them at will. Read them together, or drop one."
            )
    return findings


def thin_demonstrations(
    shown: Expectation, episodes: Mapping[str, Episode], gamma: float
) -> list[str]:
    findings = []
    error = np.linalg.norm(shown.error) / max(float(np.linalg.norm(shown.mean)), 1e-9)
    if len(episodes) < FEWEST or error > MOST_ERROR:
        known = f"known only to {error:.0%}" if len(episodes) >= FEWEST else "a rough guess"
        findings.append(
            f"Too few demonstrations: from {len(episodes)}, their μ is {known}, and the weights "
            "are no surer. Record more."
        )
    short = [name for name, episode in episodes.items() if gamma ** len(episode) > MOST_PADDING]
    if short:
        findings.append(
            f"Too short for γ = {gamma:.3f}: {', '.join(short)}. Most of their μ is the last "
            "state, repeated. Record the whole task, or lower --gamma."
        )
    return findings


def untested_weights(shown: Expectation, points: np.ndarray, names: Sequence[str]) -> list[str]:
    """`points` holds the μ of every policy that training tried."""
    scale = np.maximum(2 * shown.error, 0.005 * np.abs(shown.mean).max())
    untested = np.array(names)[(np.abs(points - shown.mean) <= scale).all(0)]
    if not len(untested):
        return []
    return [
        f"Not identifiable: {', '.join(untested)}. No policy that was tried differed from the "
        "demonstrations there, so the weight is no evidence of what the demonstrator wanted."
    ]


def missing_feature(
    shown: Expectation,
    reached: Expectation,
    demonstrations: Sequence[Episode],
    rollouts: Sequence[Episode],
    labels: Sequence[str],
) -> list[str]:
    """Whether μ matches while the states do not. The rollouts start where the demonstrations do.

    The classifier is one threshold on an episode's mean of one observation, so it can be named.
    """
    noise = np.linalg.norm(np.hypot(shown.error, reached.error))
    allowed = max(2 * noise, 0.1 * np.linalg.norm(shown.mean))
    if len(demonstrations) < FEWEST or np.linalg.norm(shown.mean - reached.mean) > allowed:
        return []
    theirs = [episode.observations for episode in demonstrations]
    ours = [
        rollout.observations[np.arange(len(shown_states)).clip(max=len(rollout))]
        for rollout, shown_states in zip(rollouts, theirs, strict=True)
    ]
    a, b = (np.array([states.mean(0) for states in side]) for side in (theirs, ours))
    # Observations are of order one, so a narrow spread is not allowed to magnify a trifle.
    spread = np.maximum(np.concatenate(theirs + ours).std(0), 0.5)
    gaps = np.maximum(a.min(0) - b.max(0), b.min(0) - a.max(0)) / spread
    if gaps.max() < 0.25:
        return []
    return [
        "A feature is missing. The policy matches the demonstrations' μ, yet a classifier tells "
        f"all its episodes from theirs by the {labels[gaps.argmax()]}. If that matters, list a "
        "feature for it."
    ]
