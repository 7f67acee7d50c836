"""PyBullet without its chatter, and a connection that closes itself."""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard what C code writes to a file descriptor, which Python's redirects cannot."""
    saved = os.dup(descriptor)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, descriptor)
        os.close(saved)


with silenced(2):
    import pybullet


class Client:
    """PyBullet's functions, bound to a physics server of their own."""

    def __init__(self) -> None:
        self._id = pybullet.connect(pybullet.DIRECT)
        self.close = weakref.finalize(self, pybullet.disconnect, self._id)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = partial(getattr(pybullet, name), physicsClientId=self._id)
        setattr(self, name, function)
        return function
