"""The client."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypedDict, Unpack, overload

import grpc
import numpy as np
from numpy.typing import NDArray

from ladders import _values
from ladders._calls import Calls
from ladders._errors import BadBoardsError
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb

BAD = -2
"""The moves of a bad board. Those of a board that cannot be won are -1."""

_CALL_BYTES = 1 << 20
_CALL_BOARDS = 100_000
# Means and whole messages take far longer, and progress is reported only between calls.
_MEANS_CALL_SQUARES = 100_000
_MESSAGES_CALL_BOARDS = 1000
_REASONS = 100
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


class Means(NamedTuple):
    """The last two are infinite where a game may never end, and NaN for a bad board."""

    moves: NDArray[np.int32]
    mean_moves: NDArray[np.float64]
    standard_deviation: NDArray[np.float64]


class _Options(TypedDict, total=False):
    rules: Rules
    on_bad: Literal["raise", "mark"]
    progress: Callable[[int, int], object]


class _GameOptions(TypedDict, total=False):
    rules: Rules
    players: int
    dice: int
    side_weights: Iterable[float]
    highest_throws_again: bool


class Client:
    """A connection to one or more servers, each given as `host:port`. Threads may share it.

    `tls` is True for the usual authorities, or what `grpc.ssl_channel_credentials` returns.
    `timeout` bounds each method as a whole, and raises `TimeoutError`. Failed calls are retried
    until `retry_for` seconds pass without an answer, and then raise `CallError`. `token` is sent
    as a bearer token with every call.
    """

    def __init__(
        self,
        addresses: str | Sequence[str] = "127.0.0.1:50051",
        *,
        tls: bool | grpc.ChannelCredentials = False,
        timeout: float | None = None,
        retry_for: float = 20.0,
        token: str | None = None,
    ) -> None:
        addresses = [addresses] if isinstance(addresses, str) else addresses
        if not addresses or any(address.startswith(("http:", "https:")) for address in addresses):
            raise ValueError("give at least one address like 127.0.0.1:50051, with no scheme")
        token = token and token.strip()
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise ValueError("a token is printable ASCII with no spaces; give only the token")
        credentials = grpc.ssl_channel_credentials() if tls is True else tls or None
        self._calls = Calls(addresses, credentials, timeout, retry_for, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._calls.close()

    @overload
    def solve_grids(
        self, boards: Boards, *, means: Literal[False] = False, **options: Unpack[_Options]
    ) -> NDArray[np.int32]: ...
    @overload
    def solve_grids(
        self, boards: Boards, *, means: Literal[True], **options: Unpack[_Options]
    ) -> Means: ...
    def solve_grids(
        self, boards: Boards, *, means: bool = False, **options: Unpack[_Options]
    ) -> NDArray[np.int32] | Means:
        """The fewest moves for each of `[n, rows, columns]` boards, laid out as on LeetCode.

        With `means`, also how long each game lasts with a fair die. Bad boards raise
        `BadBoardsError`, unless `on_bad="mark"`. `progress` gets the boards done and the total.
        """
        rows, columns = shape = _values.board_shape(boards, are_tracks=False)
        array = pb.BoardArray(grid=pb.GridShape(rows=rows, columns=columns), include_mean=means)
        return self._solve(boards, shape, rows * columns, array, **options)

    @overload
    def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        means: Literal[False] = False,
        **options: Unpack[_Options],
    ) -> NDArray[np.int32]: ...
    @overload
    def solve_tracks(
        self, jumps: Boards, squares: int, *, means: Literal[True], **options: Unpack[_Options]
    ) -> Means: ...
    def solve_tracks(
        self, jumps: Boards, squares: int, *, means: bool = False, **options: Unpack[_Options]
    ) -> NDArray[np.int32] | Means:
        """As `solve_grids`, for `[n, jumps, 2]` sources and targets. A pair of zeros is padding."""
        shape = _values.board_shape(jumps, are_tracks=True)
        track = pb.TrackShape(squares=squares, jumps=shape[0])
        array = pb.BoardArray(track=track, include_mean=means)
        return self._solve(jumps, shape, squares, array, **options)

    def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        """For what arrays cannot carry, such as routes. A bad board gets `Solution.error`."""
        solutions = [pb.Solution()] * len(boards)

        def request(part: range) -> bytes:
            return pb.BoardBatch(boards=boards[part.start : part.stop]).SerializeToString()

        def receive(part: range, response: bytes) -> None:
            solutions[part.start : part.stop] = pb.SolutionBatch.FromString(response).solutions

        self._calls.run("SolveBatch", _parts(len(boards), _MESSAGES_CALL_BOARDS), request, receive)
        return solutions

    def analyze_grid(self, board: Boards, **options: Unpack[_GameOptions]) -> pb.Analysis:
        """How one `[rows, columns]` board plays. The schema describes the options and result."""
        shape = _values.board_shape([board], are_tracks=False)
        cells = _values.take([board], range(1), shape, are_tracks=False)
        message = pb.Board()
        message.matrix.extend(cells[0].tolist())
        return self._analyze(message, **options)

    def analyze_track(
        self, jumps: Boards, squares: int, **options: Unpack[_GameOptions]
    ) -> pb.Analysis:
        """The same for one board's `[jumps, 2]` sources and targets."""
        shape = _values.board_shape([jumps], are_tracks=True)
        pairs = _values.take([jumps], range(1), shape, are_tracks=True)[0].tolist()
        given = [pb.Jump(source=source, target=to) for source, to in pairs if source or to]
        return self._analyze(pb.Board(track=pb.Track(squares=squares, jumps=given)), **options)

    def _analyze(
        self,
        board: pb.Board,
        *,
        rules: Rules | None = None,
        players: int = 1,
        dice: int = 1,
        side_weights: Iterable[float] = (),
        highest_throws_again: bool = False,
    ) -> pb.Analysis:
        board.rules.CopyFrom((rules or Rules())._message())
        game = pb.Game(board=board, players=players, dice=dice, side_weights=side_weights)
        game.highest_throws_again = highest_throws_again
        request, found = game.SerializeToString(), pb.Analysis()
        self._calls.run(
            "Analyze", [range(1)], lambda _: request, lambda _, got: found.ParseFromString(got)
        )
        return found

    def _solve(
        self,
        boards: Boards,
        shape: tuple[int, int],
        squares: int,
        array: pb.BoardArray,
        *,
        rules: Rules | None = None,
        on_bad: str = "raise",
        progress: Callable[[int, int], object] | None = None,
    ) -> NDArray[np.int32] | Means:
        if on_bad not in ("raise", "mark"):
            raise ValueError(f'on_bad is {on_bad!r}; use "raise" or "mark"')
        array.rules.CopyFrom((rules or Rules())._message())
        total, done, reasons = len(boards), 0, dict[int, str]()
        figures = total if array.include_mean else 0
        found = Means(np.empty(total, np.int32), np.empty(figures), np.empty(figures))

        def request(part: range) -> bytes:
            values = _values.take(boards, part, shape, are_tracks=array.HasField("track"))
            values = _values.narrow(values, squares)
            array.value_bytes = values.itemsize
            field = _values.bytes_field(pb.BoardArray.VALUES_FIELD_NUMBER, values)
            return b"".join([array.SerializeToString(), *field])

        def receive(part: range, response: bytes) -> None:
            nonlocal done, reasons
            solved, place = pb.SolutionArray.FromString(response), slice(part.start, part.stop)
            found.moves[place] = np.frombuffer(solved.moves, "<i4")
            found.mean_moves[place] = np.frombuffer(solved.mean_moves, "<f8")
            found.standard_deviation[place] = np.frombuffer(solved.standard_deviation, "<f8")
            if solved.errors:
                reasons |= {part[bad.index]: bad.error.message for bad in solved.errors}
                reasons = dict(sorted(reasons.items())[:_REASONS])
            done += len(part)
            if progress:
                progress(done, total)

        board_bytes = shape[0] * shape[1] * _values.narrowest(-1, squares).itemsize
        most = _MEANS_CALL_SQUARES // max(squares, 1) if array.include_mean else _CALL_BOARDS
        parts = _parts(total, max(min(_CALL_BYTES // board_bytes, most, _CALL_BOARDS), 1))
        self._calls.run("SolveArray", parts, request, receive)
        if reasons and on_bad == "raise":
            raise BadBoardsError(found.moves, reasons)
        return found if array.include_mean else found.moves


def _parts(total: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, total)) for first in range(0, total, size))
