"""The client for asyncio. Each method runs that of `Client` on a thread of its own."""

import asyncio
import copy
import threading
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Literal, Self, TypedDict, Unpack, overload

import grpc
import numpy as np
from numpy.typing import NDArray

from ladders._answers import Answers, Means
from ladders._client import Client, ColumnOptions, GameOptions, Options
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb


class _Connection(TypedDict, total=False):
    tls: bool | grpc.ChannelCredentials
    timeout: float | None
    retry_for: float
    token: str | None
    options: Mapping[str, Any] | Iterable[tuple[str, Any]]


class AsyncClient:
    """It has the arguments and the methods of `Client`, and the methods are awaited.

    Cancelling a task stops its work. `progress` is called on the event loop.
    """

    def __init__(
        self, addresses: str | Sequence[str] = "127.0.0.1:50051", **connection: Unpack[_Connection]
    ) -> None:
        self._client = Client(addresses, **connection)

    @classmethod
    def local(cls, *, workers: int | None = None, timeout: float | None = None) -> Self:
        client = cls.__new__(cls)
        client._client = Client.local(workers=workers, timeout=timeout)
        return client

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._run("close")

    @overload
    async def solve_grids(
        self, boards: Boards, *, means: Literal[False] = False, **options: Unpack[Options]
    ) -> NDArray[np.int32]: ...
    @overload
    async def solve_grids(
        self, boards: Boards, *, means: Literal[True], **options: Unpack[Options]
    ) -> Means: ...
    @overload
    async def solve_grids(
        self,
        boards: Boards,
        *,
        routes: Literal[True],
        means: bool = False,
        moves_left: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    @overload
    async def solve_grids(
        self,
        boards: Boards,
        *,
        moves_left: Literal[True],
        means: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    async def solve_grids(self, boards: Boards, **options: Any) -> Any:
        return await self._run("solve_grids", boards, **options)

    @overload
    async def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        means: Literal[False] = False,
        **options: Unpack[Options],
    ) -> NDArray[np.int32]: ...
    @overload
    async def solve_tracks(
        self, jumps: Boards, squares: int, *, means: Literal[True], **options: Unpack[Options]
    ) -> Means: ...
    @overload
    async def solve_tracks(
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
    async def solve_tracks(
        self,
        jumps: Boards,
        squares: int,
        *,
        moves_left: Literal[True],
        means: bool = False,
        **options: Unpack[Options],
    ) -> Answers: ...
    async def solve_tracks(self, jumps: Boards, squares: int, **options: Any) -> Any:
        return await self._run("solve_tracks", jumps, squares, **options)

    async def solve_column(self, column: Any, **options: Unpack[ColumnOptions]) -> Any:  # noqa: ANN401
        return await self._run("solve_column", column, **options)

    async def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        solutions: list[pb.Solution] = await self._run("solve_messages", boards)
        return solutions

    async def analyze_grid(self, board: Boards, **options: Unpack[GameOptions]) -> pb.Analysis:
        analysis: pb.Analysis = await self._run("analyze_grid", board, **options)
        return analysis

    async def analyze_track(
        self, jumps: Boards, squares: int, **options: Unpack[GameOptions]
    ) -> pb.Analysis:
        analysis: pb.Analysis = await self._run("analyze_track", jumps, squares, **options)
        return analysis

    async def _run(self, method: str, *arguments: object, **options: Any) -> Any:  # noqa: ANN401
        # The copy shares the connections, and can be stopped by itself.
        client, result = copy.copy(self._client), Future[Any]()
        client._abandoned = abandoned = threading.Event()
        if progress := options.get("progress"):
            options["progress"] = partial(asyncio.get_running_loop().call_soon_threadsafe, progress)

        def work() -> None:
            try:
                result.set_result(getattr(client, method)(*arguments, **options))
            except BaseException as error:
                result.set_exception(error)

        result.set_running_or_notify_cancel()
        threading.Thread(target=work, name="ladders").start()
        try:
            return await asyncio.wrap_future(result)
        finally:
            abandoned.set()
