"""What the client needs from a server, or from the engine in its own process."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ladders._values import Integers


class Request(NamedTuple):
    """An encoded message. An array's values stay apart, so that they need not be copied."""

    message: bytes
    values: Integers | None = None


@dataclass(frozen=True)
class Job:
    """A call of `method` for each part of the caller's boards."""

    method: Literal["SolveArray", "SolveBatch", "Analyze"]
    parts: Iterable[range]
    request: Callable[[range], Request]
    receive: Callable[[range, bytes], object]
    # This is told of a board that is too large to send. Without it, such a board raises.
    refuse: Callable[[int, str], object] | None = None


class Deadline:
    """When a method must give up: after its timeout, or once nobody waits for it."""

    def __init__(self, timeout: float | None, abandoned: threading.Event | None) -> None:
        self._timeout, self._abandoned = timeout, abandoned
        self._end = time.monotonic() + (math.inf if timeout is None else timeout)

    def check(self) -> None:
        if self._abandoned and self._abandoned.is_set():
            raise InterruptedError("the task was cancelled")
        if time.monotonic() >= self._end:
            raise TimeoutError(f"not all was answered within {self._timeout} seconds")


class Solver(Protocol):
    # Whether values are worth narrowing first.
    copies_values: bool

    def run(self, job: Job, deadline: Deadline) -> None:
        """Passes on the responses as they come, on the calling thread.

        It checks the deadline several times a second. Whatever ends it also stops its calls.
        """

    def close(self) -> None: ...
