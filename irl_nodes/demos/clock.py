"""When a bag's messages were measured. Neither header stamps nor arrival times are always right."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

STAMPS, ARRIVALS = "header stamps", "arrival times"
DISORDER = 0.1  # s by which messages may overtake each other
LONGEST_GAP = 3600.0  # s; times that are further apart are not from one running clock
FASTEST_RATE = 2500.0  # Hz; faster arrivals are those of a program that wrote the bag afterwards
NEIGHBOURS = 9  # messages among which a stray stamp stands out
AGREEMENT = 1.0  # s within which another topic's stamps count as being from the same clock


class Arrivals(NamedTuple):
    """For each message of one topic: its place in the bag, and its two times (s)."""

    order: np.ndarray
    arrival: np.ndarray
    stamp: np.ndarray


class Clock:
    """The time of the topic that `main` is from, by which all the others are timed too.

    `name` is None if there is no usable time; messages are then counted instead.
    """

    def __init__(self, main: Arrivals) -> None:
        # A recorder writes in order of arrival, even across a reset. Other writers may not.
        resets = int(np.count_nonzero(np.diff(main.arrival) < -DISORDER))
        self._by_order = bool(0 < resets <= 3)
        order = np.argsort(self._key(main), kind="stable")
        main = Arrivals(*(column[order] for column in main))
        arrival, _ = _mended(main.arrival, None)
        timely = _runs(arrival) and np.ptp(arrival) * FASTEST_RATE >= len(arrival) - 1
        self.name: str | None = STAMPS
        strays = np.zeros(len(order), bool)
        if _runs(main.stamp) and not (timely and _freezes(main.stamp, arrival)):
            typical = np.median(np.abs(np.diff(main.stamp))) if len(order) > 1 else 0.0
            amid = median_filter(main.stamp, NEIGHBOURS, mode="nearest")
            strays = np.abs(main.stamp - amid) > max(DISORDER, NEIGHBOURS * typical)
            times, self.jumps = _mended(main.stamp[~strays], arrival[~strays] if timely else None)
        elif timely:
            self.name, times, self.jumps = ARRIVALS, arrival, resets * self._by_order
        else:
            self.name, times, self.jumps = None, np.arange(len(order), dtype=float), 0
        self.strays = int(strays.sum())
        self._main, self._times = Arrivals(*(column[~strays] for column in main)), times
        self._stray_order = main.order[strays]

    def times(self, rows: Arrivals) -> np.ndarray:
        """NaN for a message that is out of place."""
        main, key = self._main, self._key(rows)
        own = np.isin(rows.order, main.order)
        if self._by_order or self.name is None:
            times = np.interp(rows.order, *_sorted_by(main.order, self._times))
        else:
            times = key + np.interp(key, main.arrival, self._times - main.arrival)
        if self.name == STAMPS:
            # Another publisher's stamps may be unset, or from another clock than the arm's.
            # Next to a jump, they are from the clock before it or from that after it.
            beside = (np.searchsorted(self._key(main), key) - [[1], [0]]).clip(
                0, len(main.order) - 1
            )
            either = rows.stamp + (self._times - main.stamp)[beside]
            stamps = np.choose(np.abs(either - times).argmin(0), either)
            inside = np.abs(stamps - stamps.clip(*self._times[[0, -1]])) < AGREEMENT
            shared = not self.jumps and inside.mean() > 0.5 and np.ptp(rows.stamp) > 0
            times = np.where(shared & inside | (np.abs(stamps - times) < AGREEMENT), stamps, times)
        times[own] = np.interp(rows.order[own], *_sorted_by(main.order, self._times))
        times[np.isin(rows.order, self._stray_order)] = np.nan
        return times

    def _key(self, rows: Arrivals) -> np.ndarray:
        return rows.order if self._by_order else rows.arrival


def _sorted_by(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys)
    return keys[order], values[order]


def _runs(times: np.ndarray) -> bool:
    """Whether these could be readings of a running clock, if one that is set now and then."""
    steps = np.diff(times)
    return not len(steps) or bool(np.mean(steps > 0) > 0.2 and np.mean(steps < -DISORDER) < 0.15)


def _freezes(stamps: np.ndarray, arrival: np.ndarray) -> bool:
    """Whether messages go on arriving for a while with one and the same stamp."""
    firsts = np.flatnonzero(np.diff(stamps, prepend=np.nan))
    lasts = np.append(firsts[1:], len(stamps)) - 1
    return bool((arrival[lasts] - arrival[firsts]).max() > AGREEMENT)


def _mended(times: np.ndarray, witness: np.ndarray | None) -> tuple[np.ndarray, int]:
    """The times without their jumps, and how many there were. `witness` is another clock."""
    steps = np.diff(times)
    jumps = (steps < -DISORDER) | (steps > LONGEST_GAP)
    if jumps.all():
        return times, 0
    expected = np.full(len(steps), np.median(steps[~jumps]))
    if witness is not None:
        seen = np.diff(witness)
        # A long step that both clocks saw is a gap. Simulated time may run many times faster.
        jumps = (steps < -DISORDER) | (steps > 20 * seen + AGREEMENT) & (seen.max() < steps / 2)
        expected = np.where(seen > AGREEMENT, seen, expected)
    return times + np.append(0, np.cumsum(jumps * (expected - steps))), int(jumps.sum())
