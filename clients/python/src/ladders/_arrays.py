"""Arrays of boards as `SolveArray` calls, and lists of messages as `SolveBatch` calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ladders import _values
from ladders._answers import Collector, check_count, too_old
from ladders._solver import Deadline, Job, Request, Solver
from ladders.v1 import solver_pb2 as pb

REASONS = 100
"""How many bad boards one call explains."""

# A few calls of this size fill a long link.
_CALL_BYTES = 2 << 20
_CALL_BOARDS = 100_000
# Means and whole messages take far longer, and progress is reported only between calls.
_MEANS_CALL_SQUARES = 100_000
_MESSAGES_CALL_BOARDS = 1000
_OVERSHOOTS = ("stay", "win", "bounce")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How a board is played. The default is LeetCode 909."""

    die_sides: int = 6
    start_off_board: bool = False
    overshoot: Literal["stay", "win", "bounce"] = "stay"
    chain_jumps: bool = False

    def _message(self) -> pb.Rules:
        if self.overshoot not in _OVERSHOOTS:
            raise ValueError(f"overshoot is {self.overshoot!r}; use one of {_OVERSHOOTS}")
        if self.die_sides < 1:
            raise ValueError(f"a die cannot have {self.die_sides} sides; use 1 to 100")
        return pb.Rules(
            die_sides=self.die_sides,
            start_off_board=self.start_off_board,
            overshoot=pb.Rules.Overshoot.Value(f"OVERSHOOT_{self.overshoot.upper()}"),
            chain_jumps=self.chain_jumps,
        )


@dataclass(frozen=True)
class Session:
    """The calls of one method of the client, which share a deadline."""

    solver: Solver
    deadline: Deadline

    def solve_array(
        self,
        boards: _values.Sliceable,
        array: pb.BoardArray,
        *,
        marks_oversized: bool,
        advance: Callable[[int], object] = int,
        most_reasons: int = REASONS,
        call_boards: int = _CALL_BOARDS,
    ) -> tuple[Collector, dict[int, str]]:
        """The answers, and the first reasons by index. `advance` is told of each part's size."""
        are_tracks, total, reasons = array.HasField("track"), len(boards), dict[int, str]()
        shape = (array.track.jumps, 2) if are_tracks else (array.grid.rows, array.grid.columns)
        squares = array.track.squares if are_tracks else shape[0] * shape[1]
        found = Collector(array, total, squares)

        def request(part: range) -> Request:
            values = _values.take(boards, part, shape, are_tracks=are_tracks)
            values = _values.narrow(values, squares if self.solver.copies_values else None)
            array.value_bytes = values.itemsize
            if are_tracks:
                array.track.jumps = values.shape[1]
            return Request(array.SerializeToString(), values)

        def explain(new: dict[int, str]) -> None:
            reasons.update(new)
            if len(reasons) > most_reasons:
                for index in sorted(reasons)[most_reasons:]:
                    del reasons[index]

        def receive(part: range, response: bytes) -> None:
            solved = pb.SolutionArray.FromString(response)
            found.add(part, solved)
            explain({part[bad.index]: bad.error.message for bad in solved.errors})
            advance(len(part))

        def refuse(index: int, reason: str) -> None:
            found.add_bad(index)
            explain({index: reason})
            advance(1)

        value_bytes = _values.narrowest(-1, squares).itemsize
        if array.include_mean:
            call_boards = min(call_boards, _MEANS_CALL_SQUARES // max(squares, 1))
        # A route has at most a byte for each square, and the moves left have four.
        if answer_bytes := (array.include_route + 4 * array.include_moves_left) * (squares + 1):
            call_boards = min(call_boards, _CALL_BYTES // answer_bytes)
        if are_tracks and not _values.is_block(boards):
            parts = _cut((2 * value_bytes * len(track) for track in boards[:]), call_boards)
        else:
            size = max(min(_CALL_BYTES // (shape[0] * shape[1] * value_bytes), call_boards), 1)
            parts = (range(first, min(first + size, total)) for first in range(0, total, size))
        job = Job("SolveArray", parts, request, receive, refuse if marks_oversized else None)
        self.solver.run(job, self.deadline)
        return found, dict(sorted(reasons.items()))

    def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        solutions = [pb.Solution()] * len(boards)

        def request(part: range) -> Request:
            return Request(pb.BoardBatch(boards=boards[part.start : part.stop]).SerializeToString())

        def receive(part: range, response: bytes) -> None:
            solved = pb.SolutionBatch.FromString(response).solutions
            check_count(len(solved), part)
            for board, solution in zip(boards[part.start : part.stop], solved, strict=True):
                is_answered = solution.HasField("statistics") or solution.HasField("error")
                if board.include_mean and not is_answered:
                    raise too_old("means alone")
            solutions[part.start : part.stop] = solved

        def refuse(index: int, reason: str) -> None:
            error = pb.BoardError(code=pb.BoardError.CODE_TOO_LARGE, message=reason)
            solutions[index] = pb.Solution(id=boards[index].id, error=error)

        parts = _cut((board.ByteSize() for board in boards), _MESSAGES_CALL_BOARDS)
        self.solver.run(Job("SolveBatch", parts, request, receive, refuse), self.deadline)
        return solutions


def _cut(sizes: Iterable[int], most_boards: int) -> Iterator[range]:
    """Parts that fit a call even if every board is padded to the largest in its part."""
    first = end = largest = 0
    for end, size in enumerate(sizes, 1):
        largest = max(largest, size)
        if end - first > 1 and (end - first > most_boards or (end - first) * largest > _CALL_BYTES):
            yield range(first, end - 1)
            first, largest = end - 1, size
    if first < end:
        yield range(first, end)
