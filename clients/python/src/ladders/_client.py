"""The client."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack, overload

import grpc
import numpy as np
from numpy.typing import NDArray

from ladders import _values
from ladders._answers import Answers, Means
from ladders._arrays import Rules, Session
from ladders._calls import Calls
from ladders._errors import BadBoardsError
from ladders._local import Local
from ladders._solver import Deadline, Job, Request, Solver
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb


class Options(TypedDict, total=False):
    rules: Rules
    on_bad: Literal["raise", "mark"]
    progress: Callable[[int, int], object]


class ColumnOptions(TypedDict, total=False):
    rules: Rules | None
    means: bool
    routes: bool
    moves_left: bool
    progress: Callable[[int, int], object] | None


class GameOptions(TypedDict, total=False):
    rules: Rules
    players: int
    dice: int
    side_weights: Iterable[float]
    highest_throws_again: bool


class Client:
    """A connection to one or more servers, each given as `host:port`. Threads may share it.

    It may be pickled, unless `tls` is a credentials object, and it may be used after a fork.

    `tls` is True for the usual authorities, or what `grpc.ssl_channel_credentials` returns.
    `timeout` bounds each method as a whole, and raises `TimeoutError`. Failed calls are retried
    until `retry_for` seconds pass without an answer, and then raise `CallError`. `token` is sent
    as a bearer token with every call. `options` are grpcio's channel options.
    """

    # Setting this stops the client's methods.
    _abandoned: threading.Event | None = None

    def __init__(
        self,
        addresses: str | Sequence[str] = "127.0.0.1:50051",
        *,
        tls: bool | grpc.ChannelCredentials = False,
        timeout: float | None = None,
        retry_for: float = 20.0,
        token: str | None = None,
        options: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
    ) -> None:
        addresses = [addresses] if isinstance(addresses, str) else addresses
        if not addresses or any(address.startswith(("http:", "https:")) for address in addresses):
            raise ValueError("give at least one address like 127.0.0.1:50051, with no scheme")
        token = token and token.strip()
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise ValueError("a token is printable ASCII with no spaces; give only the token")
        self._solver: Solver = Calls(addresses, tls, token, dict(options), retry_for)
        self._timeout = timeout

    @classmethod
    def local(cls, *, workers: int | None = None, timeout: float | None = None) -> Self:
        """A client that needs no server. It solves in this process, on every core by default.

        It needs the package `ladders-local`.
        """
        client = cls.__new__(cls)
        client._solver, client._timeout = Local(workers), timeout
        return client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._solver.close()

    @overload
    def solve_grids(
        self, boards: Boards, *, means: Literal[False] = False, **options: Unpack[Options]
    ) -> NDArray[np.int32]: ...
    @overload
    def solve_grids(
        self, boards: Boards, *, means: Literal[True], **options: Unpack[Options]
    ) -> Means: ...
    @overload
    def solve_grids(
        self,
        boards: Boards,
        *,
        routes: Literal[True],
        means: bool = False,
        moves_left: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    @overload
    def solve_grids(
        self,
        boards: Boards,
        *,
        moves_left: Literal[True],
        means: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    def solve_grids(self, boards: Boards, **options: Any) -> NDArray[np.int32] | Means | Answers:
        """The fewest moves for each of `[n, rows, columns]` boards, laid out as on LeetCode.

        With `means`, it returns `Means`, which say how long each game lasts with a fair die. With
        `routes` or `moves_left`, it returns `Answers`. Bad boards raise `BadBoardsError`, unless
        `on_bad="mark"`. `progress` gets the boards done and the total.
        """
        boards = _values.by_position(boards)
        rows, columns = _values.board_shape(boards, are_tracks=False)
        array = pb.BoardArray(grid=pb.GridShape(rows=rows, columns=columns))
        return self._solve(boards, array, **options)

    @overload
    def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        means: Literal[False] = False,
        **options: Unpack[Options],
    ) -> NDArray[np.int32]: ...
    @overload
    def solve_tracks(
        self, jumps: Boards, squares: int, *, means: Literal[True], **options: Unpack[Options]
    ) -> Means: ...
    @overload
    def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        routes: Literal[True],
        means: bool = False,
        moves_left: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    @overload
    def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        moves_left: Literal[True],
        means: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    def solve_tracks(
        self, jumps: Boards, squares: int, **options: Any
    ) -> NDArray[np.int32] | Means | Answers:
        """As `solve_grids`, for `[n, jumps, 2]` sources and targets. A pair of zeros is padding."""
        jumps = _values.by_position(jumps)
        shape = _values.board_shape(jumps, are_tracks=True)
        track = pb.TrackShape(squares=squares, jumps=shape[0])
        array = pb.BoardArray(track=track)
        return self._solve(jumps, array, **options)

    def solve_column(
        self,
        column: Any,  # noqa: ANN401
        *,
        rules: Rules | None = None,
        means: bool = False,
        routes: bool = False,
        moves_left: bool = False,
        progress: Callable[[int, int], object] | None = None,
    ) -> Any:  # noqa: ANN401
        """A `pyarrow.Table` with a row for each row of a column from Arrow, pandas or Polars.

        A row is a nested list, or a flat list of a square board's cells, of any size. The table
        has `moves`, which is null for a bad or null row, and `error`, which says why. With
        `means`, it also has `mean_moves` and `standard_deviation`. With `routes` it has the list
        column `rolls`, and with `moves_left` a list column of that name.
        """
        try:
            from ladders import _columns
        except ImportError as error:
            raise ImportError("solve_column needs pyarrow; run `pip install pyarrow`") from error
        question = _question(rules, means, routes, moves_left)
        return _columns.solve(self._session(), column, question, progress)

    def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        """For what arrays cannot carry, such as medians. A bad board gets `Solution.error`."""
        if not isinstance(boards, Sequence) or not all(isinstance(b, pb.Board) for b in boards):
            raise TypeError("pass a list of ladders.v1.solver_pb2.Board messages")
        return self._session().solve_messages(boards)

    def analyze_grid(self, board: Boards, **options: Unpack[GameOptions]) -> pb.Analysis:
        """How one `[rows, columns]` board plays. The schema describes the options and result."""
        _values.check_container(board, "the board")
        shape = _values.board_shape([board], are_tracks=False)
        cells = _values.take([board], range(1), shape, are_tracks=False)
        message = pb.Board()
        message.matrix.extend(cells[0].tolist())
        return self._analyze(message, **options)

    def analyze_track(
        self, jumps: Boards, squares: int, **options: Unpack[GameOptions]
    ) -> pb.Analysis:
        """The same for one board's `[jumps, 2]` sources and targets."""
        _values.check_container(jumps, "the list of jumps")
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
        request, found = Request(game.SerializeToString()), pb.Analysis()
        job = Job(
            "Analyze", [range(1)], lambda _: request, lambda _, got: found.ParseFromString(got)
        )
        self._solver.run(job, self._session().deadline)
        return found

    def _solve(
        self,
        boards: Boards,
        array: pb.BoardArray,
        *,
        rules: Rules | None = None,
        means: bool = False,
        routes: bool = False,
        moves_left: bool = False,
        on_bad: str = "raise",
        progress: Callable[[int, int], object] | None = None,
    ) -> NDArray[np.int32] | Means | Answers:
        if on_bad not in ("raise", "mark"):
            raise ValueError(f'on_bad is {on_bad!r}; use "raise" or "mark"')
        array.MergeFrom(_question(rules, means, routes, moves_left))
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if progress:
                progress(done, len(boards))

        found, reasons = self._session().solve_array(
            boards, array, marks_oversized=on_bad == "mark", advance=advance
        )
        if reasons and on_bad == "raise":
            raise BadBoardsError(found.moves, reasons)
        return found.result()

    def _session(self) -> Session:
        return Session(self._solver, Deadline(self._timeout, self._abandoned))


def _question(rules: Rules | None, means: bool, routes: bool, moves_left: bool) -> pb.BoardArray:
    """An array with no shape and no boards."""
    return pb.BoardArray(
        rules=(rules or Rules())._message(),
        include_mean=means,
        include_route=routes,
        include_moves_left=moves_left,
    )
