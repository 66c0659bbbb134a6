"""The client for asyncio, and threads that outlive the main one."""

import asyncio
import threading

import ladders
import pytest
from conftest import Serve, run_python, wait_until_this_process_rests
from ladders.v1 import solver_pb2 as pb
from test_calls import ENDLESS, SLOW

BOARD = [[-1, -1], [-1, 3]]


@pytest.fixture(params=["served", "local"])
def awaited(request: pytest.FixtureRequest, serve: Serve) -> ladders.AsyncClient:
    is_local = request.param == "local"
    return ladders.AsyncClient.local() if is_local else ladders.AsyncClient(serve().address)


def test_every_method_is_there_to_be_awaited(awaited: ladders.AsyncClient) -> None:
    async def use() -> None:
        threads = set[threading.Thread]()
        async with awaited as client:
            found = await client.solve_grids(
                [BOARD], routes=True, progress=lambda *_: threads.add(threading.current_thread())
            )
            assert found.rolls is not None and found.rolls.tolist() == [[3]]
            assert threads == {threading.current_thread()}
            assert (await client.solve_tracks([[[2, 9]]], 9)).tolist() == [1]
            assert (await client.solve_column([BOARD]))["moves"].to_pylist() == [1]
            assert (await client.solve_messages([pb.Board(track=pb.Track(squares=9))]))[
                0
            ].moves == 2
            assert (await client.analyze_grid(BOARD)).fewest_turns == 1
            assert (await client.analyze_track([[2, 9]], 9)).fewest_turns == 1
            with pytest.raises(ladders.BadBoardsError):
                await client.solve_grids([[[0]]])

    asyncio.run(use())
    public = [
        {name for name in dir(kind) if name[0] != "_"}
        for kind in (ladders.Client, ladders.AsyncClient)
    ]
    assert public[0] == public[1]


def test_cancelling_a_task_stops_its_work_alone(awaited: ladders.AsyncClient) -> None:
    async def cancel() -> None:
        task = asyncio.create_task(awaited.solve_tracks(ENDLESS, 1_000_000, rules=SLOW))
        assert (await awaited.solve_grids([BOARD])).tolist() == [1]
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (await awaited.solve_grids([BOARD])).tolist() == [1]

    asyncio.run(cancel())
    wait_until_this_process_rests()


def test_pending_calls_hold_no_threads(serve: Serve) -> None:
    server = serve()
    server.kill()

    async def wait() -> int:
        async with ladders.AsyncClient(server.address, retry_for=60) as client:
            calls = [asyncio.create_task(client.solve_grids([BOARD])) for _ in range(600)]
            await asyncio.sleep(1)
            assert not any(call.done() for call in calls)
            threads = threading.active_count()
        await asyncio.gather(*calls, return_exceptions=True)
        return threads

    before = threading.active_count()
    assert asyncio.run(wait()) <= before + 4


def test_short_local_work_starts_no_thread() -> None:
    program = f"""
import asyncio, threading, ladders
print(ladders.Client.local().solve_grids([{BOARD}] * 100).sum())
print(asyncio.run(ladders.AsyncClient.local().solve_grids([{BOARD}])), threading.active_count())
"""
    assert run_python(program) == "100\n[1] 1\n"


def test_the_local_client_works_after_the_main_thread_has_ended() -> None:
    program = f"""
import asyncio, threading, ladders
def late():
    threading.main_thread().join()
    print(ladders.Client.local().solve_grids([{BOARD}] * 100_000)[:1])
    print(asyncio.run(ladders.AsyncClient.local().solve_grids([{BOARD}])))
threading.Thread(target=late).start()
"""
    assert run_python(program) == "[1]\n[1]\n"
