"""Forks, pickles, proxies, and other things that share the client's process."""

import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import ladders
import numpy as np
import pytest
from conftest import Serve, run_python, wait_until_this_process_rests
from ladders.v1 import solver_pb2 as pb

BOARDS = np.full((30_000, 10, 10), -1, np.int8)
inherited: list[ladders.Client] = []


def total_moves(client: ladders.Client | None) -> int:
    return int((client or inherited[-1]).solve_grids(BOARDS).sum())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_used_client_works_in_forked_children(client: ladders.Client) -> None:
    inherited.append(client)
    for _ in range(40):
        assert total_moves(client) == 17 * len(BOARDS)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            totals = pool.map_async(total_moves, [None, None, client], 1).get(60)
        assert totals == [17 * len(BOARDS)] * 3


def test_pickling(client: ladders.Client) -> None:
    assert total_moves(client) == total_moves(pickle.loads(pickle.dumps(client)))
    assert isinstance(pickle.loads(pickle.dumps(ladders.Client(tls=True))), ladders.Client)


def test_loopback_goes_round_a_proxy_unless_told(serve: Serve) -> None:
    # It accepts connections, and never answers.
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        environment = {name: os.environ[name] for name in os.environ if "proxy" not in name.lower()}
        environment["http_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        for options, works in ({}, True), ({"grpc.enable_http_proxy": 1}, False):
            client = f"ladders.Client({serve().address!r}, options={options}, retry_for=0)"
            program = f"import ladders; {client}.solve_grids([[[-1]]])"
            ran = subprocess.run([sys.executable, "-c", program], env=environment, timeout=60)
            assert (ran.returncode == 0) == works


def test_the_first_failure_is_logged(serve: Serve, caplog: pytest.LogCaptureFixture) -> None:
    server = serve()
    server.kill()
    with pytest.raises(ladders.CallError):
        ladders.Client(server.address, retry_for=0.5).solve_grids(BOARDS)
    assert [server.address in message for message in caplog.messages] == [True]


def test_large_messages_go_a_few_at_a_time(client: ladders.Client) -> None:
    boards = [pb.Board(grid=pb.Grid(cells=[-1] * 250_000))] * 600
    tracemalloc.start()
    solutions = client.solve_messages(boards)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and [solution.moves for solution in solutions] == [41_667] * 600


def test_an_oversized_board_fails_alone(serve: Serve) -> None:
    with ladders.Client(serve("--max-message-size", "10KiB").address) as client:
        small, large = (pb.Board(id="a", grid=pb.Grid(cells=[-1] * n)) for n in (4, 40_000))
        solutions = client.solve_messages([small, large, small])
        assert [each.error.code for each in solutions] == [0, pb.BoardError.CODE_TOO_LARGE, 0]
        assert solutions[1].id == "a" and solutions[2].moves == 1
        tracks: list[Any] = [[(2, 9)], [(2, 9)] * 6000, []]
        assert client.solve_tracks(tracks, 9, on_bad="mark").tolist() == [1, ladders.BAD, 2]


def test_local_work_stops_on_a_timeout_and_on_ctrl_c() -> None:
    # Each is minutes of work or more.
    tracks, slow = np.zeros((500_000, 1, 2), np.int8), ladders.Rules(die_sides=1)
    snakes = [(2400 - 9 * index, 1 + 7 * index % 200) for index in range(1, 251)]
    wide = ladders.Rules(die_sides=100, overshoot="win")
    with pytest.raises(TimeoutError, match=r"within 0\.3 seconds"):
        ladders.Client.local(timeout=0.3).analyze_track(snakes, 2500, rules=wide, dice=10)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer runs only if the GIL is released.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ladders.Client.local().solve_tracks(tracks, 16_000_000, rules=slow)
    wait_until_this_process_rests()


def test_local_reads_arrays_in_place() -> None:
    boards = np.full((4, 1000, 1000), -1, np.int64)
    tracemalloc.start()
    assert ladders.Client.local().solve_grids(boards).tolist() == [166_667] * 4
    assert tracemalloc.get_traced_memory()[1] < 500_000
    tracemalloc.stop()


def test_local_says_what_to_install() -> None:
    program = (
        "import sys; sys.modules['ladders_local'] = None; import ladders; ladders.Client.local()"
    )
    with pytest.raises(AssertionError, match="ImportError: .*pip install"):
        run_python(program)


def test_a_misspelt_back_end_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LADDERS_BACKEND", "avx-512")
    with pytest.raises(AssertionError, match="LADDERS_BACKEND is .* use one of portable"):
        run_python("import ladders; ladders.Client.local()")


def test_signal_handlers_are_left_alone(
    client: ladders.Client, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Even putting Python's own handler back would replace a native one, such as Polars has."""
    monkeypatch.delattr(signal, "signal")
    assert total_moves(client) == 17 * len(BOARDS)


def test_concurrent_first_calls_make_one_channel(
    serve: Serve, monkeypatch: pytest.MonkeyPatch
) -> None:
    made, make = list[grpc.Channel](), grpc.insecure_channel

    def make_slowly(address: str, options: list[tuple[str, Any]]) -> grpc.Channel:
        time.sleep(0.1)
        made.append(make(address, options))
        return made[-1]

    monkeypatch.setattr(grpc, "insecure_channel", make_slowly)
    with ladders.Client(serve().address) as client, ThreadPoolExecutor(8) as pool:
        assert set(pool.map(total_moves, [client] * 8)) == {17 * len(BOARDS)}
    assert len(made) == 1


def test_a_board_past_a_limit_is_refused_before_memory_is_taken(client: ladders.Client) -> None:
    tracemalloc.start()
    with pytest.raises(ladders.CallError, match="the limit is 20000"):
        client.analyze_grid(np.broadcast_to(np.int8(-1), (3000, 3000)))
    with pytest.raises(ladders.CallError, match="the limit is"):
        client.solve_grids(np.broadcast_to(np.int8(-1), (2, 20_000, 20_000)))
    with pytest.raises(ladders.CallError, match="the limit is"):
        client.solve_tracks([[]] * 100, 4_000_000_000, moves_left=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
