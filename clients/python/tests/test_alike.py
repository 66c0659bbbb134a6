"""What all four clients do in the same way: blocking or not, and served or local."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import ladders
import pytest
from conftest import Serve, wait_until_this_process_rests
from test_calls import ENDLESS, SLOW

Either = ladders.Client | ladders.AsyncClient


@pytest.fixture(params=[ladders.Client, ladders.AsyncClient])
def kind(request: pytest.FixtureRequest) -> type[Either]:
    chosen: type[Either] = request.param
    return chosen


@pytest.fixture(params=["served", "local"])
def either(request: pytest.FixtureRequest, kind: type[Either], serve: Serve) -> Iterator[Either]:
    """After the test, none of the client's work may go on."""
    if request.param == "local":
        yield kind.local(timeout=120)
    else:
        server = serve()
        yield kind(server.address, timeout=120)
        server.wait_for("ladders_open_calls", lambda calls: calls == 0)
    wait_until_this_process_rests()


async def call(method: Callable[..., Any], *arguments: object, **options: object) -> Any:  # noqa: ANN401
    if inspect.iscoroutinefunction(method):
        return await method(*arguments, **options)
    return await asyncio.to_thread(method, *arguments, **options)


def test_an_exception_from_progress_stops_the_call(either: Either) -> None:
    def stop(done: int, total: int) -> None:
        raise LookupError(total)

    for tracks in ENDLESS[:1], ENDLESS.repeat(4, axis=0):
        with pytest.raises(LookupError, match=str(len(tracks))):
            asyncio.run(call(either.solve_tracks, tracks, 10_000, rules=SLOW, progress=stop))
    assert asyncio.run(call(either.solve_tracks, [[]], 9)).tolist() == [2]


def test_closing_ends_open_calls_and_later_ones(either: Either) -> None:
    async def close_during_a_call() -> None:
        endless = asyncio.create_task(call(either.solve_tracks, ENDLESS, 1_000_000, rules=SLOW))
        await asyncio.sleep(0.3)
        await call(either.close)
        for ended in endless, call(either.solve_tracks, [[]], 9), call(either.solve_messages, []):
            with pytest.raises(ladders.ClosedError):
                await ended
        await call(either.close)

    asyncio.run(close_during_a_call())
    assert issubclass(ladders.ClosedError, ladders.Error)
    assert not issubclass(ladders.ClosedError, ValueError)
