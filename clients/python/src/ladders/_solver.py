"""What the client needs from a server, or from the engine in its own process."""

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


class Solver(Protocol):
    # Whether values are worth narrowing first.
    copies_values: bool

    def run(self, job: Job, deadline: float) -> None:
        """Passes on the responses as they come, on the calling thread.

        It raises `TimeoutError` at the deadline. Whatever ends it also stops its calls.
        """

    def close(self) -> None: ...
