"""Let long work finish tidily when it is asked to stop."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


@contextmanager
def stop_requests() -> Iterator[Event]:
    """Within the block, Ctrl-C and SIGTERM set the event. A later Ctrl-C ends the program."""
    requested, first = Event(), math.inf

    def on_signal(number: int, _: object) -> None:
        nonlocal first
        # A launcher may pass on a Ctrl-C that the terminal has already delivered.
        if number == signal.SIGINT and time.monotonic() > first + 1:
            raise KeyboardInterrupt
        first = min(first, time.monotonic())
        requested.set()

    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, on_signal) for number in numbers]
    try:
        yield requested
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
