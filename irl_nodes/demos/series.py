"""Samples over time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Series:
    """Finite samples at increasing times (s)."""

    times: np.ndarray
    values: np.ndarray

    @classmethod
    def cleaned(cls, times: np.ndarray, values: np.ndarray) -> "Series":
        finite = np.isfinite(np.column_stack([times, values])).all(-1)
        times, first = np.unique(times[finite], return_index=True)
        return cls(times, values[finite][first])

    def __len__(self) -> int:
        return len(self.times)

    def at(self, times: np.ndarray) -> np.ndarray:
        return interpolate(times, self.times, self.values)

    def nearest(self, times: np.ndarray) -> np.ndarray:
        return self.values[np.interp(times, self.times, np.arange(len(self))).round().astype(int)]

    def held(self, longest: float) -> "Series":
        """For what is published only when it changes: a value lasts until just before the next."""
        gaps = np.flatnonzero(np.diff(self.times) > longest)
        times = np.insert(self.times, gaps + 1, self.times[gaps + 1] - longest / 2)
        return Series(times, np.insert(self.values, gaps + 1, self.values[gaps], axis=0))


def interpolate(times: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for values of any shape over the first axis."""
    columns = [np.interp(times, known, column) for column in values.reshape(len(known), -1).T]
    return np.transpose(columns).reshape(len(times), *values.shape[1:])
