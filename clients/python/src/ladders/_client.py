"""The client."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self, Unpack, overload

from ladders import _arrays, _messages
from ladders._answers import Answers, Means, Moves
from ladders._calls import Calls
from ladders._options import (
    Connection,
    ForColumn,
    ForGame,
    ForLeft,
    ForMeans,
    ForMoves,
    ForParquet,
    ForRoutes,
)
from ladders._session import Session, Solver
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb

Path = str | os.PathLike[str]


class BaseClient:
    def __init__(
        self, addresses: str | Sequence[str] = "127.0.0.1:50051", **connection: Unpack[Connection]
    ) -> None:
        self._solver: Solver = Calls(addresses, **connection)

    @classmethod
    def local(cls, *, workers: int | None = None, timeout: float | None = None) -> Self:
        """A client that needs no server. It solves in this process, on every core by default.

        It needs the package `ladders-local`.
        """
        client = cls.__new__(cls)
        client._solver = import_module("ladders._local").Local(workers, timeout)
        return client


def with_arrow(module: str) -> Any:  # noqa: ANN401
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError("this method needs pyarrow; run `pip install pyarrow`") from error


class Client(BaseClient):
    """A connection to one or more servers, each given as `host:port`. Threads may share it.

    It may be pickled, unless `tls` is a credentials object, and it may be used after a fork.

    `tls` is True for the usual authorities, or what `grpc.ssl_channel_credentials` returns.
    `timeout` bounds each method as a whole, and raises `TimeoutError`. Failed calls are retried
    until `retry_for` seconds pass without an answer, 20 by default, and then raise `CallError`.
    `token` is sent as a bearer token with every call. `options` are grpcio's channel options.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Open calls and later ones raise `ClosedError`."""
        self._solver.close()

    @overload
    def solve_grids(self, boards: Boards, **options: Unpack[ForMoves]) -> Moves: ...
    @overload
    def solve_grids(self, boards: Boards, **options: Unpack[ForMeans]) -> Means: ...
    @overload
    def solve_grids(self, boards: Boards, **options: Unpack[ForRoutes]) -> Answers: ...
    @overload
    def solve_grids(self, boards: Boards, **options: Unpack[ForLeft]) -> Answers: ...
    def solve_grids(self, boards: Boards, **options: Any) -> Moves | Means | Answers:
        """The fewest moves for each of `[n, rows, columns]` boards, laid out as on LeetCode.

        With `means`, it returns `Means`, which say how long each game lasts with a fair die. With
        `routes` or `moves_left`, it returns `Answers`. Bad boards raise `BadBoardsError`, unless
        `on_bad="mark"`. `progress` gets the boards done and the total.
        """
        return Session(self._solver).block_on(_arrays.solve, boards, None, options)

    @overload
    def solve_tracks(self, jumps: Boards, squares: int, **options: Unpack[ForMoves]) -> Moves: ...
    @overload
    def solve_tracks(self, jumps: Boards, squares: int, **options: Unpack[ForMeans]) -> Means: ...
    @overload
    def solve_tracks(
        self, jumps: Boards, squares: int, **options: Unpack[ForRoutes]
    ) -> Answers: ...
    @overload
    def solve_tracks(self, jumps: Boards, squares: int, **options: Unpack[ForLeft]) -> Answers: ...
    def solve_tracks(self, jumps: Boards, squares: int, **options: Any) -> Moves | Means | Answers:
        """As `solve_grids`, for `[n, jumps, 2]` sources and targets. A pair of zeros is padding."""
        return Session(self._solver).block_on(_arrays.solve, jumps, squares, options)

    def solve_column(self, column: Any, **options: Unpack[ForColumn]) -> Any:  # noqa: ANN401
        """A `pyarrow.Table` with a row for each row of a column from Arrow, pandas or Polars.

        A row is a nested list, a flat list of a square board's cells, or a struct of `cells` and
        `columns`. The table has `moves`, which is null for a bad or null row, and `error`, which
        says why. With `means`, it also has `mean_moves` and `standard_deviation`. With `routes` it
        has the list column `rolls`, and with `moves_left` a list column of that name.
        """
        return Session(self._solver).block_on(with_arrow("ladders._columns").solve, column, options)

    def solve_parquet(self, source: Path, target: Path, **options: Unpack[ForParquet]) -> int:
        """Copies a Parquet file with `solve_column`'s answers added. Returns the count of bad rows.

        The target appears whole or not at all, and may be the source. `column` names the boards.
        """
        solve = with_arrow("ladders._parquet").solve
        return int(Session(self._solver).block_on(solve, source, target, options))

    def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        """For what arrays cannot carry, such as medians. A bad board gets `Solution.error`."""
        return Session(self._solver).block_on(_messages.solve, boards)

    def analyze_grid(self, board: Boards, **options: Unpack[ForGame]) -> pb.Analysis:
        """How one `[rows, columns]` board plays. The schema describes the options and result."""
        return Session(self._solver).block_on(_messages.analyze, board, None, options)

    def analyze_track(self, jumps: Boards, squares: int, **options: Unpack[ForGame]) -> pb.Analysis:
        """The same for one board's `[jumps, 2]` sources and targets."""
        return Session(self._solver).block_on(_messages.analyze, jumps, squares, options)
