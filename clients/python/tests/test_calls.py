"""Servers that are busy, small, secure, slow or gone."""

import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import ladders
import numpy as np
import pytest
from conftest import Serve
from google.protobuf.message import Message
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub

SQUARES = 30_000
# Track k has one ladder, from square 2 to square k + 2.
TRACKS = np.zeros((20_000, 400, 2), np.int16)
TRACKS[:, 0, 0], TRACKS[:, 0, 1] = 2, np.arange(20_000) + 2
MOVES = np.minimum(1 + (SQUARES - TRACKS[:, 0, 1] + 5) // 6, (SQUARES + 4) // 6).tolist()
# Hours of work.
ENDLESS = np.zeros((500_000, 1, 2), np.int8)
SLOW = ladders.Rules(die_sides=1)


def test_a_killed_server_loses_nothing(serve: Serve) -> None:
    servers = [serve()]

    def restart_once(done: int, total: int) -> None:
        if len(servers) == 1:
            servers[0].kill()
            servers.append(serve("--listen", servers[0].address))

    with ladders.Client(servers[0].address) as client:
        assert client.solve_tracks(TRACKS, SQUARES, progress=restart_once).tolist() == MOVES
    assert servers[1].metric("ladders_boards_total") > 0


def test_work_spreads_over_the_live_addresses(serve: Serve) -> None:
    dead, *live = serve(), serve(), serve()
    dead.kill()
    with ladders.Client([server.address for server in (dead, *live)], retry_for=0.1) as client:
        assert client.solve_tracks(TRACKS, SQUARES).tolist() == MOVES
    assert all(server.metric("ladders_boards_total") > 0 for server in live)


@pytest.mark.parametrize("flags", [("--max-calls", "1"), ("--max-message-size", "100KiB")])
def test_a_small_server(serve: Serve, flags: tuple[str, str]) -> None:
    with ladders.Client(serve(*flags).address) as client:
        assert client.solve_tracks(TRACKS, SQUARES).tolist() == MOVES


def test_it_gives_up_on_a_server_that_stays_away(serve: Serve) -> None:
    server = serve()
    server.kill()
    with ladders.Client(server.address, retry_for=0.3) as client:
        with pytest.raises(ladders.CallError, match="UNAVAILABLE"):
            client.solve_tracks(TRACKS, SQUARES)


def test_a_timeout_and_ctrl_c_cancel_the_calls(serve: Serve) -> None:
    server = serve()
    with ladders.Client(server.address, timeout=0.3) as client:
        with pytest.raises(TimeoutError):
            client.solve_tracks(ENDLESS, 16_000_000, rules=SLOW)
        server.wait_for("ladders_open_calls", lambda calls: calls == 0)

    def interrupt() -> None:
        server.wait_for("ladders_open_calls", lambda calls: calls > 0)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ladders.Client(server.address, timeout=120) as client:
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            client.solve_tracks(ENDLESS, 16_000_000, rules=SLOW)
        server.wait_for("ladders_open_calls", lambda calls: calls == 0)


def test_ctrl_c_cancels_a_call_that_is_starting(
    serve: Serve, monkeypatch: pytest.MonkeyPatch
) -> None:
    server, start = serve(), threading.Thread.start

    # grpcio starts a thread once the first call is on its way, and before it returns that call.
    def start_and_interrupt(thread: threading.Thread) -> None:
        start(thread)
        if thread.name != "ladders":
            monkeypatch.undo()
            server.wait_for("ladders_open_calls", lambda calls: calls > 0)
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with ladders.Client(server.address, timeout=120) as client:
        monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            client.solve_tracks(ENDLESS, 1_000_000, rules=SLOW)
        server.wait_for("ladders_open_calls", lambda calls: calls == 0)


def test_tls(serve: Serve, tmp_path: Path) -> None:
    recipe = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    )
    subprocess.run(recipe.split(), cwd=tmp_path, check=True, capture_output=True)
    server = serve("--tls-cert", str(tmp_path / "cert"), "--tls-key", str(tmp_path / "key"))
    trusting = grpc.ssl_channel_credentials((tmp_path / "cert").read_bytes())
    with ladders.Client(server.address, tls=trusting) as client:
        assert client.solve_grids([[[-1, -1], [-1, 3]]]).tolist() == [1]
    with ladders.Client(server.address, tls=True, retry_for=0) as client:
        with pytest.raises(ladders.CallError):
            client.solve_grids([[[-1]]])


def test_long_jobs_report_early_and_leave_room_for_others(serve: Serve) -> None:
    server, rng = serve(), np.random.default_rng(1)
    grid = np.where(rng.random((50, 50)) < 0.1, rng.integers(1, 2501, (50, 50)), -1)
    grids = np.broadcast_to(grid.astype(np.int16), (1_000_000, 50, 50))
    reports, enough = [list[int](), list[int]()], threading.Event()

    def job(done_so_far: list[int]) -> None:
        def report(done: int, total: int) -> None:
            done_so_far.append(done)
            if enough.is_set():
                raise InterruptedError

        with ladders.Client(server.address) as client, pytest.raises(InterruptedError):
            client.solve_grids(grids, means=True, progress=report)

    with ThreadPoolExecutor() as pool, ladders.Client(server.address, timeout=120) as third:
        jobs = [pool.submit(job, done_so_far) for done_so_far in reports]
        try:
            server.wait_for("ladders_open_calls", lambda _: all(reports))
            assert (third.solve_grids(np.full((20_000, 10, 10), -1, np.int8)) == 17).all()
            assert server.metric("ladders_open_calls") <= 16
        finally:
            enough.set()
        for finished in jobs:
            finished.result()
    assert all(done_so_far[0] <= 40 for done_so_far in reports)


def test_a_token(serve: Serve, tmp_path: Path) -> None:
    (tmp_path / "tokens").write_text("secret\n")
    server = serve("--token-file", str(tmp_path / "tokens"))
    with ladders.Client(server.address, token="secret\n") as client:
        assert client.solve_grids([[[-1]]]).tolist() == [0]
    for token in "wrong", None:
        with ladders.Client(server.address, token=token, retry_for=3600, timeout=60) as client:
            with pytest.raises(ladders.CallError, match="UNAUTHENTICATED"):
                client.solve_grids([[[-1]]])
    with pytest.raises(ValueError, match="only the token"):
        ladders.Client(server.address, token="Bearer secret")


def test_the_generated_stub_and_the_errors(serve: Serve) -> None:
    address, board = serve().address, pb.Board(track=pb.Track(squares=9))
    assert SolverStub(grpc.insecure_channel(address)).Solve(board).moves == 2
    with pytest.raises(ladders.Error) as refused:
        ladders.Client(address).analyze_grid([[0]])
    assert isinstance(refused.value, ladders.CallError)
    assert refused.value.code == grpc.StatusCode.INVALID_ARGUMENT and refused.value.message


def test_a_reply_that_lacks_what_was_asked_is_an_error() -> None:
    """This server gives only the moves, as an older one does if it does not know a question."""
    replies = {
        "SolveArray": pb.SolutionArray(moves=np.array([2], "<i4").tobytes()),
        "SolveBatch": pb.SolutionBatch(solutions=[pb.Solution(moves=2)]),
    }

    def answering(reply: Message) -> Any:  # noqa: ANN401
        return grpc.unary_unary_rpc_method_handler(lambda *_: reply.SerializeToString())

    handlers = {method: answering(reply) for method, reply in replies.items()}
    service = grpc.method_handlers_generic_handler("ladders.v1.Solver", handlers)
    server = grpc.server(ThreadPoolExecutor(1), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with ladders.Client(f"127.0.0.1:{port}") as client:
        assert client.solve_tracks([[]], 9).tolist() == [2]
        asked: list[Any] = [{"means": True}, {"routes": True}, {"moves_left": True}]
        for options in asked:
            with pytest.raises(ladders.CallError, match="UNIMPLEMENTED.*too old"):
                client.solve_tracks([[]], 9, **options)
        for board in pb.Board(include_route=True), pb.Board(include_mean=True):
            with pytest.raises(ladders.CallError, match="UNIMPLEMENTED.*too old"):
                client.solve_messages([board])
    server.stop(None).wait()
