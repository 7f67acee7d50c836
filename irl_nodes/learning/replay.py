"""Episodes stored back to back, ready for the networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from irl_nodes.episode import Episode
from irl_nodes.learning.endings import look_terminal
from irl_nodes.policy import ActionLayout


@dataclass(frozen=True)
class Encoding:
    """How raw observations and actions are presented to networks: (x − centre) / scale."""

    centre: np.ndarray
    scale: np.ndarray
    layout: ActionLayout


class Replay:
    """One row for each observation, an episode's last one included. Demonstrations come first:
    `whole` rows of whole episodes, and fragments up to `demonstrated`.

    Rewards are not stored, because they keep changing.
    """

    def __init__(
        self,
        encoding: Encoding,
        demonstrations: Sequence[Episode],
        features: Callable[[np.ndarray, np.ndarray], np.ndarray] | None,
        fragments: Sequence[Episode] = (),
    ) -> None:
        self.encoding, self._features = encoding, features
        self._columns: dict[str, np.ndarray] = {}
        self.size = self.demonstrated = 0
        self.whole = sum(len(episode) + 1 for episode in demonstrations)
        self._said_to_end = np.array([episode.terminated for episode in demonstrations], bool)
        if demonstrations:
            self.add([*demonstrations, *fragments])
        self.demonstrated = self.size

    def __getitem__(self, column: str) -> np.ndarray:
        """Columns: observation, action, choice, features, terminated, last (the row that ends this
        row's episode) and change (the next row that does, or that makes another choice)."""
        return self._columns[column][: self.size]

    def add(self, episodes: Sequence[Episode]) -> None:
        observations = np.concatenate([episode.observations for episode in episodes])
        actions = np.concatenate([episode.padded_actions for episode in episodes])
        lengths = [len(episode) + 1 for episode in episodes]
        scaled, choices = self.encoding.layout.split(actions)
        ends = np.cumsum(lengths) - 1
        breaks = np.union1d(np.flatnonzero(np.diff(choices)) + 1, ends)
        following = np.searchsorted(breaks, np.arange(len(choices)), side="right")
        rows = {
            "change": self.size + breaks[following.clip(max=len(breaks) - 1)],
            "observation": (observations - self.encoding.centre) / self.encoding.scale,
            "action": scaled,
            "choice": choices,
            "last": np.repeat(self.size + ends, lengths),
            "terminated": np.repeat([episode.terminated for episode in episodes], lengths),
        }
        if self._features:
            rows["features"] = self._features(observations, actions)
        end = self.size + len(observations)
        for key, values in rows.items():
            column = self._columns.get(key, values[:0])
            if len(column) < end:
                column = self._columns[key] = np.resize(column, (2 * end, *column.shape[1:]))
            column[self.size : end] = values
        self.size = end
        if self.demonstrated and rows["terminated"].any():
            self._find_demonstrated_endings()

    def ended(self, rows: np.ndarray) -> np.ndarray:
        """Which rows are terminal states."""
        return self["terminated"][rows] & (self["last"][rows] == rows)

    def draw(
        self, random: np.random.Generator, low: int, high: int, shape: tuple[int, ...]
    ) -> np.ndarray:
        """Rows in [low, high) that have a successor."""
        rows = random.integers(low, high, shape)
        return np.minimum(rows, self["last"][rows] - 1)

    def _find_demonstrated_endings(self) -> None:
        seen, lasts = self["observation"], self["last"][: self.whole]
        own, ends = np.arange(self.demonstrated, self.size), np.unique(lasts)
        ended = self.ended(own)
        found = look_terminal(seen[ends], seen[own[ended]], seen[own[~ended]])
        self["terminated"][: len(lasts)] = np.isin(lasts, ends[found | self._said_to_end])
