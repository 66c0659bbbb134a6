"""Arrays of boards, and the arrays that their answers are written into."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ladders import _values
from ladders._answers import BAD, Answers, Means, Question
from ladders._errors import BadBoardsError, CallError, check_reply
from ladders._replicas import Code
from ladders._session import Job, Session
from ladders._values import CALL_BYTES, Boards
from ladders.v1 import solver_pb2 as pb

if TYPE_CHECKING:
    import ladders_local

_REASONS = 100
"""How many bad boards one call explains."""
_CALL_BOARDS = 100_000
# Means take far longer, and progress is reported only between calls.
_MEANS_CALL_SQUARES = 100_000
# Locally, a part is about two milliseconds of work.
_PART_WORK = 2_000_000
# The solver is asked whether it takes a larger board before any memory is taken for one.
_SURELY_TAKEN_SQUARES = 1 << 20


async def solve(
    session: Session, boards: Boards, squares: int | None, options: dict[str, Any]
) -> NDArray[np.int32] | Means | Answers:
    """Tracks come with their `squares`. The result is the simplest type that holds the answers."""
    on_bad, progress = options.pop("on_bad", "raise"), options.pop("progress", None)
    if on_bad not in ("raise", "mark"):
        raise ValueError(f'on_bad is {on_bad!r}; use "raise" or "mark"')
    boards, question, solver = _values.by_position(boards), Question(**options), session.solver
    shape = _values.board_shape(boards, squares)
    if len(boards) and (squares or shape[0] * shape[1]) > _SURELY_TAKEN_SQUARES:
        empty = np.empty((0, *shape), np.int8)
        await solver.run(session, [_Enquiry(empty, shape, squares, question, solver.is_local)])
    job = ArrayJob(boards, shape, squares, question, solver.is_local)
    job.marks = (Code.RESOURCE_EXHAUSTED,) if on_bad == "mark" else ()
    session.progress, session.total = progress, len(boards)
    await solver.run(session, [job])
    if job.reasons and on_bad == "raise":
        raise BadBoardsError(job.moves, dict(sorted(job.reasons.items())[:_REASONS]))
    if not (question.routes or question.moves_left):
        return Means(job.moves, *job.figures) if job.figures else job.moves
    rolls = None
    if question.routes:
        longest = max([longest for _, longest in job.rolls.values()], default=0)
        rolls = np.zeros((len(boards), longest), np.uint8)
        await session.share([partial(job.spread, part, rolls) for part in job.rolls], rolls.size)
    return Answers(job.moves, rolls, job.moves_left, *(job.figures or (None, None)))


class ArrayJob(Job):
    method = "SolveArray"
    # The refusals that make bad boards, and do not fail the whole job.
    marks: tuple[Code, ...] = ()
    explains_all = False

    def __init__(
        self,
        boards: _values.Sliceable,
        shape: tuple[int, int],
        track_squares: int | None,
        question: Question,
        is_local: bool,
    ) -> None:
        self._boards, self._shape, self._track_squares = boards, shape, track_squares
        self._question, self._is_local, count = question, is_local, len(boards)
        values = shape[0] * shape[1]
        self._squares = squares = track_squares or values
        self._is_listed = isinstance(boards, list | tuple) or getattr(boards, "dtype", "") == "O"
        passes = 1 + question.routes + question.moves_left + question.means * (4 + squares // 16)
        self._board_work = passes * squares + values * (50 if self._is_listed else 0)
        self.work = count * self._board_work
        self.moves = np.empty(count, np.int32)
        self.figures = (np.empty(count), np.empty(count)) if question.means else None
        self.moves_left = np.empty((count, squares + 1), np.int32) if question.moves_left else None
        # Each part's rolls, one board after another, and the length of its longest route.
        self.rolls: dict[range, tuple[NDArray[np.uint8], int]] = {}
        self.reasons: dict[int, str] = {}

    def parts(self) -> Iterator[range]:
        question, squares, most = self._question, self._squares, _CALL_BOARDS
        if self._is_local:
            most = min(most, _PART_WORK // max(self._board_work, 1))
        elif question.means:
            most = min(most, _MEANS_CALL_SQUARES // max(squares, 1))
        # A route has at most a byte for each square, and the moves left have four.
        if not self._is_local and (question.routes or question.moves_left):
            most = min(
                most, CALL_BYTES // (question.routes + 4 * question.moves_left) // (squares + 1)
            )
        width, total = _values.narrowest(-1, squares).itemsize, len(self.moves)
        if self._track_squares is not None and self._is_listed:
            return _values.cut((2 * width * size for size in _values.lengths(self._boards)), most)
        most = max(min(most, CALL_BYTES // (self._shape[0] * self._shape[1] * width)), 1)
        return (range(first, min(first + most, total)) for first in range(0, total, most))

    def _take(self, part: range) -> _values.Integers:
        are_tracks = self._track_squares is not None
        values = _values.take(self._boards, part, self._shape, are_tracks=are_tracks)
        return _values.narrow(values, None if self._is_local else self._squares)

    def request(self, part: range) -> bytes:
        values, question = self._take(part), self._question
        array = pb.BoardArray(
            value_bytes=values.itemsize,
            rules=question.rules_message(),
            include_mean=question.means,
            include_route=question.routes,
            include_moves_left=question.moves_left,
        )
        if self._track_squares is None:
            array.grid.rows, array.grid.columns = self._shape
        else:
            array.track.squares, array.track.jumps = self._track_squares, values.shape[1]
        field = _values.bytes_field(pb.BoardArray.VALUES_FIELD_NUMBER, values)
        return b"".join([array.SerializeToString(), *field])

    def receive(self, part: range, response: bytes) -> Sequence[range]:
        solved, targets = pb.SolutionArray.FromString(response), self._targets(part)
        names = "moves", "mean_moves", "standard_deviation", "moves_left"
        for name, target in zip(names, targets, strict=True):
            if target is not None:
                found = getattr(solved, name)
                check_reply(**{name: (len(found), target.nbytes)})
                target.reshape(-1)[:] = np.frombuffer(found, target.dtype.newbyteorder("<"))
        moves, starts = targets[0], list[int]()
        if self.explains_all and len(solved.errors) == _REASONS:
            starts = (part.start + np.flatnonzero(moves == BAD)[_REASONS::_REASONS]).tolist()
        rolls = None
        if self._question.routes:
            rolls = np.frombuffer(solved.rolls, np.uint8)
            check_reply(rolls=(len(rolls), int(moves.clip(0).sum())))
        answered, *rest = map(range, [part.start, *starts], [*starts, part.stop])
        if rest and rolls is not None:
            rolls = rolls[: moves[: len(answered)].clip(0).sum()]
        self._keep(answered, rolls, [(bad.index, bad.error.message) for bad in solved.errors])
        return rest

    def solve_locally(self, part: range, engine: "ladders_local.Job") -> None:
        values, question = self._take(part), self._question
        asked = values.itemsize, self._track_squares, question.rules, question.routes
        most_reasons = len(part) if self.explains_all else _REASONS
        found = engine.solve_array(values.view(np.uint8), asked, self._targets(part), most_reasons)
        self._keep(part, *found)

    def refuse(self, part: range, error: CallError) -> None:
        if error.code not in self.marks:
            raise error
        for target, bad in zip(self._targets(part), (BAD, np.nan, np.nan, BAD), strict=True):
            if target is not None:
                target[:] = bad
        self.reasons.update(dict.fromkeys(part, error.message))

    def spread(self, part: range, rolls: NDArray[np.uint8]) -> None:
        """Copies a part's rolls to the starts of their rows."""
        moves, rows = self.moves[part.start : part.stop], rolls[part.start : part.stop]
        if self._is_local:
            import ladders_local

            ladders_local.spread_rolls(self.rolls[part][0], moves, rows)
        else:
            rows[np.arange(rows.shape[1], dtype=np.int32) < moves[:, None]] = self.rolls[part][0]

    def _targets(self, part: range) -> tuple[NDArray[np.int32], Any, Any, Any]:
        place, left = slice(part.start, part.stop), self.moves_left
        mean, deviation = (each[place] for each in self.figures) if self.figures else (None, None)
        return self.moves[place], mean, deviation, None if left is None else left[place]

    def _keep(
        self, part: range, rolls: NDArray[np.uint8] | None, reasons: list[tuple[int, str]]
    ) -> None:
        if rolls is not None:
            self.rolls[part] = rolls, int(self.moves[part.start : part.stop].max(initial=0))
        # Unless all are wanted, those that cannot be among the first hundred are dropped.
        if reasons and (self.explains_all or not self._are_enough_before(part.start)):
            self.reasons.update({part[index]: reason for index, reason in reasons})

    def _are_enough_before(self, first: int) -> bool:
        return sum(index < first for index in list(self.reasons)) >= _REASONS


class _Enquiry(ArrayJob):
    """An array with no boards, which is refused if its shape is past a limit."""

    def parts(self) -> Iterator[range]:
        return iter([range(0)])
