"""A bag's messages as rows of numbers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from irl_nodes.demos.clock import Arrivals

WHEN = len(Arrivals._fields)  # columns of a table that come before its values


class Tables(defaultdict[Any, "array[float]"]):
    """Rows of a message's place in the bag, arrival, stamp and values, packed to save memory."""

    def __init__(self) -> None:
        super().__init__(lambda: array("d"))

    def add(
        self, key: Any, order: int, arrival: float, header: Any, values: Iterable[float]
    ) -> None:
        stamp = header.stamp.sec + header.stamp.nanosec / 1e9
        self[key].extend((order, arrival, stamp, *values))

    def rows(self, key: Any, values: int) -> np.ndarray:
        return np.frombuffer(self[key]).reshape(-1, WHEN + values)
