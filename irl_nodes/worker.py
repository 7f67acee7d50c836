"""A second core: an object's twin in another process."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

Subject = TypeVar("Subject")
Result = TypeVar("Result")
Self = TypeVar("Self")


class Worker(Generic[Subject]):
    """Runs `function(subject, *arguments)` on a forked copy of `subject`.

    Forking lets the subject hold closures and open simulators, and costs no imports. The process
    ends with the `with` block, or as soon as it finds its parent gone.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=self._serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def start(self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Begin a call, and return what waits for its result. One call at a time."""
        self._pipe.send((function, arguments))
        return self._result

    def map(
        self, function: Callable[..., Result], calls: Sequence[tuple[Any, ...]]
    ) -> list[Result]:
        """Share the calls between the twin and the subject itself. Results keep their order."""
        results: list[Any] = [None] * len(calls)
        theirs = self.start(_each, function, calls[::2])
        results[1::2] = _each(self.subject, function, calls[1::2])
        results[::2] = theirs()
        return results

    def _result(self) -> Any:
        result = self._pipe.recv()
        if isinstance(result, Exception):
            raise result
        return result

    def _serve(self, pipe: Connection) -> None:
        self._pipe.close()
        # Ctrl-C reaches the whole process group, and the parent decides what it means.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with suppress(EOFError, ConnectionError):
            while True:
                function, arguments = pipe.recv()
                try:
                    result = function(self.subject, *arguments)
                except Exception as error:
                    result = error
                pipe.send(result)


def _each(
    subject: Any, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
) -> list[Any]:
    return [function(subject, *arguments) for arguments in calls]
