"""Lists of messages as `SolveBatch` calls, and one game as an `Analyze` call."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ladders import _values
from ladders._answers import Question, Rules
from ladders._errors import CallError, check_reply
from ladders._replicas import Code
from ladders._session import Job, Session
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb

if TYPE_CHECKING:
    import ladders_local

# Progress, timeouts and the sharing of workers all go by whole calls.
_CALL_BOARDS = 1000
_MOST_ANALYZED_SQUARES = 20_000
_NOT_MESSAGES = "pass a list of ladders.v1.solver_pb2.Board messages"


async def solve(session: Session, boards: Sequence[pb.Board]) -> list[pb.Solution]:
    if not isinstance(boards, Sequence):
        raise TypeError(_NOT_MESSAGES)
    job = _Batch(boards)
    await session.solver.run(session, [job])
    return job.solutions


async def analyze(
    session: Session, board: Boards, squares: int | None, options: dict[str, Any]
) -> pb.Analysis:
    """A track comes with its `squares`."""
    _values.check_container(board, "the board" if squares is None else "the list of jumps")
    job = _Game(board, squares, **options)
    await session.solver.run(session, [job])
    return job.analysis


class _Batch(Job):
    method = "SolveBatch"

    def __init__(self, boards: Sequence[pb.Board]) -> None:
        self._boards, self.solutions = boards, [pb.Solution()] * len(boards)
        self.work = sum(map(_work, boards)) if len(boards) < 100 else math.inf

    def parts(self) -> Iterator[range]:
        return _values.cut((_checked(board).ByteSize() for board in self._boards), _CALL_BOARDS)

    def request(self, part: range) -> bytes:
        return pb.BoardBatch(boards=self._boards[part.start : part.stop]).SerializeToString()

    def receive(self, part: range, response: bytes) -> Sequence[range]:
        solved = pb.SolutionBatch.FromString(response).solutions
        check_reply(solutions=(len(solved), len(part)))
        for board, found in zip(self._boards[part.start : part.stop], solved, strict=True):
            wants_figures = board.include_mean or board.include_statistics
            if (wants_figures or board.include_route) and not found.HasField("error"):
                route = len(found.route), max(found.moves, 0) * board.include_route
                figures = int(found.HasField("statistics")), int(wants_figures)
                check_reply(route=route, statistics=figures)
        self.solutions[part.start : part.stop] = solved
        return ()

    def solve_locally(self, part: range, engine: "ladders_local.Job") -> None:
        self.receive(part, engine.solve_batch(self.request(part)))

    def refuse(self, part: range, error: CallError) -> None:
        if error.code != Code.RESOURCE_EXHAUSTED:
            raise error
        too_large = pb.BoardError(code=pb.BoardError.CODE_TOO_LARGE, message=error.message)
        self.solutions[part.start] = pb.Solution(id=self._boards[part.start].id, error=too_large)


def _checked(board: object) -> pb.Board:
    if not isinstance(board, pb.Board):
        raise TypeError(_NOT_MESSAGES)
    return board


def _work(board: pb.Board) -> float:
    is_long = _checked(board).include_mean or board.include_statistics
    return math.inf if is_long else 10 * (board.ByteSize() + board.track.squares)


class _Game(Job):
    method, work = "Analyze", math.inf

    def __init__(
        self,
        board: Boards,
        track_squares: int | None,
        *,
        rules: Rules | None = None,
        players: int = 1,
        dice: int = 1,
        side_weights: Iterable[float] = (),
        highest_throws_again: bool = False,
    ) -> None:
        self._board, self._shape = board, _values.board_shape([board], track_squares)
        squares, most = track_squares or math.prod(self._shape), _MOST_ANALYZED_SQUARES
        if squares > most:
            reason = f"for an analysis, the count of squares is {squares}; the limit is {most}"
            raise CallError(Code.INVALID_ARGUMENT, reason)
        self._track_squares, self.analysis = track_squares, pb.Analysis()
        self._game = pb.Game(players=players, dice=dice, side_weights=side_weights)
        self._game.highest_throws_again = highest_throws_again
        self._game.board.rules.CopyFrom(Question(rules).rules_message())

    def parts(self) -> Iterator[range]:
        return iter([range(1)])

    def request(self, part: range) -> bytes:
        squares, board = self._track_squares, self._game.board
        rows = _values.take([self._board], part, self._shape, are_tracks=squares is not None)[0]
        if squares is None:
            board.matrix.Clear()
            board.matrix.extend(rows.tolist())
        else:
            jumps = [pb.Jump(source=at, target=to) for at, to in rows.tolist() if at or to]
            board.track.CopyFrom(pb.Track(squares=squares, jumps=jumps))
        return self._game.SerializeToString()

    def receive(self, part: range, response: bytes) -> Sequence[range]:
        self.analysis.ParseFromString(response)
        return ()

    def solve_locally(self, part: range, engine: "ladders_local.Job") -> None:
        self.receive(part, engine.analyze(self.request(part)))
