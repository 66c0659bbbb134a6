"""The client for asyncio."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar, Unpack, overload

from ladders import _arrays, _client, _messages
from ladders._answers import Answers, Means, Moves
from ladders._client import Path, with_arrow
from ladders._options import ForColumn, ForGame, ForLeft, ForMeans, ForMoves, ForParquet, ForRoutes
from ladders._session import Session
from ladders._values import Boards
from ladders.v1 import solver_pb2 as pb

T = TypeVar("T")


class _LoopSession(Session):
    _waiter: asyncio.Future[None] | None = None

    def post(self, news: object) -> None:
        super().post(news)
        if waiter := self._waiter:
            # The loop may have been closed since the call was cancelled.
            with suppress(RuntimeError):
                waiter.get_loop().call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def _next(self, seconds: float) -> object:
        # The waiter is made before the inbox is looked at, so that no news can slip between.
        loop = asyncio.get_running_loop()
        self._waiter = loop.create_future()
        seconds = seconds if self._inbox.empty() else 0
        timer = loop.call_later(seconds, self._wake) if seconds < math.inf else None
        try:
            await self._waiter
        finally:
            if timer:
                timer.cancel()
        return None if self._inbox.empty() else self._inbox.get()


class AsyncClient(_client.BaseClient):
    """It has the arguments and the methods of `Client`, and the methods are awaited.

    Cancelling a task stops its work. `progress` is called on the event loop.
    """

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._solver.close()

    @overload
    async def solve_grids(self, boards: Boards, **options: Unpack[ForMoves]) -> Moves: ...
    @overload
    async def solve_grids(self, boards: Boards, **options: Unpack[ForMeans]) -> Means: ...
    @overload
    async def solve_grids(self, boards: Boards, **options: Unpack[ForRoutes]) -> Answers: ...
    @overload
    async def solve_grids(self, boards: Boards, **options: Unpack[ForLeft]) -> Answers: ...
    async def solve_grids(self, boards: Boards, **options: Any) -> Any:
        return await self._run(_arrays.solve, boards, None, options)

    @overload
    async def solve_tracks(
        self, jumps: Boards, squares: int, **options: Unpack[ForMoves]
    ) -> Moves: ...
    @overload
    async def solve_tracks(
        self, jumps: Boards, squares: int, **options: Unpack[ForMeans]
    ) -> Means: ...
    @overload
    async def solve_tracks(
        self, jumps: Boards, squares: int, **options: Unpack[ForRoutes]
    ) -> Answers: ...
    @overload
    async def solve_tracks(
        self, jumps: Boards, squares: int, **options: Unpack[ForLeft]
    ) -> Answers: ...
    async def solve_tracks(self, jumps: Boards, squares: int, **options: Any) -> Any:
        return await self._run(_arrays.solve, jumps, squares, options)

    async def solve_column(self, column: Any, **options: Unpack[ForColumn]) -> Any:  # noqa: ANN401
        return await self._run(with_arrow("ladders._columns").solve, column, options)

    async def solve_parquet(self, source: Path, target: Path, **options: Unpack[ForParquet]) -> int:
        return int(await self._run(with_arrow("ladders._parquet").solve, source, target, options))

    async def solve_messages(self, boards: Sequence[pb.Board]) -> list[pb.Solution]:
        return await self._run(_messages.solve, boards)

    async def analyze_grid(self, board: Boards, **options: Unpack[ForGame]) -> pb.Analysis:
        return await self._run(_messages.analyze, board, None, options)

    async def analyze_track(
        self, jumps: Boards, squares: int, **options: Unpack[ForGame]
    ) -> pb.Analysis:
        return await self._run(_messages.analyze, jumps, squares, options)

    async def _run(self, method: Callable[..., Awaitable[T]], *arguments: object) -> T:
        if self._solver.is_local:
            # Short work never waits, so a run of such calls would keep the loop to itself.
            await asyncio.sleep(0)
        session = _LoopSession(self._solver)
        with session:
            return await method(session, *arguments)
