"""How far long work has got: a bar on a terminal, and a plain line now and then anywhere else."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

LINE_PERIOD = 10.0  # s

Item = TypeVar("Item")


def time_left(seconds: float) -> str:
    amount = f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(5, 5 * round(seconds / 5))} s"
    return f"about {amount} left"


def tracked(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """Progress goes to stderr, so that it never mixes with a result."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total, description=what)
        return
    began = said = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) > said + LINE_PERIOD and done < total:
            left, said = time_left((now - began) * (total - done) / done), now
            print(f"{done} of {total} {what}, {left}", file=sys.stderr, flush=True)
