"""What the client raises. Each survives pickling, so it can cross from a worker process."""

import grpc
import numpy as np
from numpy.typing import NDArray


class Error(Exception):
    """The base of this package's exceptions."""


class CallError(Error):
    """The server refused the request, or could not be reached for as long as was allowed."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


class ClosedError(Error):
    """The client was closed before the call, or during it."""


class BadBoardsError(Error, ValueError):
    """Some boards are bad. `moves` has every answer, and `reasons` the first hundred by index."""

    def __init__(self, moves: NDArray[np.int32], reasons: dict[int, str]) -> None:
        super().__init__(moves, reasons)
        self.moves = moves
        self.reasons = reasons

    def __str__(self) -> str:
        count = np.count_nonzero(self.moves < -1)
        lines = [f"  boards[{index}]: {reason}" for index, reason in self.reasons.items()][:3]
        head = f'{count} of {len(self.moves)} boards are bad; on_bad="mark" gives them -2 instead'
        return "\n".join([head, *lines])


def check_reply(**counts: tuple[int, int]) -> None:
    """Takes each field's size in a reply, and the size that was asked for.

    A server ignores a question that it does not know, so its answer is simply missing.
    """
    for field, (found, asked) in counts.items():
        if found != asked:
            message = f"the reply's {field} has the size {found}, and not {asked}"
            advice = "the server may be too old for this question, so upgrade it"
            raise CallError(grpc.StatusCode.UNIMPLEMENTED, f"{message}; {advice}")
