"""Any Gymnasium environment's spaces, as the flat vectors and actions that networks use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from irl_nodes.episode import Episode
from irl_nodes.learning.replay import Encoding
from irl_nodes.policy import ActionLayout, Policy


@dataclass(frozen=True)
class SpacePolicy:
    """A policy that takes observations as the environment gives them."""

    network: Policy
    observation_space: Space[Any]

    def act(self, observation: Any) -> Any:
        return self.network.act(np.asarray(spaces.flatten(self.observation_space, observation)))


def flattened(episode: Episode, observation_space: Space[Any], action_space: Space[Any]) -> Episode:
    try:
        rows = [spaces.flatten(observation_space, one) for one in episode.observations]
        observations = np.array(rows, np.float32).reshape(
            len(rows), spaces.flatdim(observation_space)
        )
        actions = np.array(episode.actions, np.float32).reshape(
            len(episode), *action_space.shape or ()
        )
    except (ValueError, KeyError, IndexError, TypeError) as error:
        raise ValueError(
            f"an episode does not fit {observation_space} and {action_space}: {error!r}"
        ) from None
    if not (np.isfinite(observations).all() and np.isfinite(actions).all()):
        raise ValueError("an episode holds a value that is not finite")
    if isinstance(action_space, spaces.Discrete) and not all(
        int(a) in action_space for a in actions
    ):
        raise ValueError(f"an episode has an action outside {action_space}")
    return Episode(observations, actions, episode.terminated)


def unflattened(space: Space[Any], batch: np.ndarray) -> Any:
    """Flat observations in the space's own form: an array, or a dict or tuple of them."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = list(space.values() if isinstance(space, spaces.Dict) else space)
        ends = np.cumsum([spaces.flatdim(part) for part in parts])[:-1]
        values = tuple(map(unflattened, parts, np.split(batch, ends, axis=1)))
        return (
            dict(zip(space.keys(), values, strict=True))
            if isinstance(space, spaces.Dict)
            else values
        )
    if isinstance(space, spaces.Box):
        return batch.reshape(len(batch), *space.shape)
    return np.array([spaces.unflatten(space, row) for row in batch])


def encoding_for(action_space: Space[Any], episodes: Sequence[Episode]) -> Encoding:
    """Observations are scaled by their spread in the demonstrations."""
    observations = np.concatenate([episode.observations for episode in episodes])
    spread = observations.std(0)
    scale = np.where(spread > 1e-6, np.maximum(spread, 0.02 * spread.max()), 1)
    actions = np.concatenate([episode.actions for episode in episodes])
    return Encoding(observations.mean(0), scale.astype(np.float32), _layout(action_space, actions))


def _layout(space: Space[Any], shown: np.ndarray) -> ActionLayout:
    none = np.empty(0, np.float32)
    if isinstance(space, spaces.Discrete):
        return ActionLayout(
            none, none, np.arange(space.start, space.start + space.n, dtype=np.float32)
        )
    if not (isinstance(space, spaces.Box) and len(space.shape) == 1 and space.is_bounded()):
        raise ValueError(f"actions must be Discrete or a bounded Box of one dimension, not {space}")
    low, high = space.low.astype(np.float32), space.high.astype(np.float32)
    ends = np.array([low[-1], high[-1]])
    # A last component that is only ever shown at its two ends is a switch, such as a gripper.
    if len(low) > 1 and np.isin(shown[:, -1], ends).all():
        return ActionLayout(low[:-1], high[:-1], ends)
    return ActionLayout(low, high, none)
