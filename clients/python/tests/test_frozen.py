"""Replicas that stop answering without closing their connections."""

import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc
import ladders
import numpy as np
import pytest
from conftest import Serve, Server
from ladders.v1 import solver_pb2 as pb

# Ten calls' worth.
BOARDS = np.full((100_000, 10, 10), -1, np.int8)
# The usual times would make each test last half a minute.
HASTY = {
    "grpc.keepalive_time_ms": 1000,
    "grpc.keepalive_timeout_ms": 3000,
    "grpc.http2.ping_timeout_ms": 3000,
}
Freezer = Callable[[Server], tuple[str, Callable[[bool], object]]]


def by_signal(server: Server) -> tuple[str, Callable[[bool], object]]:
    return server.address, lambda stop: server.process.send_signal(
        signal.SIGSTOP if stop else signal.SIGCONT
    )


def by_relay(server: Server) -> tuple[str, Callable[[bool], object]]:
    """While it is frozen, a connection that carries anything goes silent for good."""
    listener, frozen = socket.create_server(("127.0.0.1", 0)), threading.Event()

    def forward(source: socket.socket, sink: socket.socket) -> None:
        is_silent = False
        with suppress(OSError):
            while data := source.recv(1 << 20):
                is_silent |= frozen.is_set()
                if not is_silent:
                    sink.sendall(data)

    def accept() -> None:
        with suppress(OSError):
            for _ in range(100):
                near, _ = listener.accept()
                far = socket.create_connection(("127.0.0.1", int(server.address.split(":")[1])))
                for ends in (near, far), (far, near):
                    threading.Thread(target=forward, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    address = f"127.0.0.1:{listener.getsockname()[1]}"
    return address, lambda stop: frozen.set() if stop else frozen.clear()


@pytest.mark.parametrize("freezer", [by_signal, by_relay])
def test_a_frozen_replica_is_left_and_used_again(serve: Serve, freezer: Freezer) -> None:
    sick = serve()
    address, set_frozen = freezer(sick)
    with ladders.Client([address, serve().address], timeout=50, options=HASTY) as client:
        client.solve_grids(BOARDS)
        assert (client.solve_grids(BOARDS, progress=lambda *_: set_frozen(True)) == 17).all()
        for _ in range(100):
            assert (client.solve_grids(BOARDS) == 17).all()
        set_frozen(False)

        def is_used_again(_: float) -> bool:
            before = sick.metric("ladders_boards_total")
            client.solve_grids(BOARDS)
            return sick.metric("ladders_boards_total") > before + 30_000

        sick.wait_for("ladders_boards_total", is_used_again)


def test_it_gives_up_on_its_only_server(serve: Serve) -> None:
    server = serve()
    with ladders.Client(server.address, retry_for=1, timeout=50, options=HASTY) as client:
        client.solve_grids(BOARDS)
        server.process.send_signal(signal.SIGSTOP)
        with pytest.raises(ladders.CallError, match="UNAVAILABLE"):
            client.solve_grids(BOARDS)


def test_a_slow_answer_is_not_taken_for_frozen() -> None:
    def solve_slowly(request: bytes, context: object) -> bytes:
        time.sleep(6)
        return pb.SolutionArray(moves=bytes(4)).SerializeToString()

    # Like ours, this server takes any number of pings.
    server = grpc.server(ThreadPoolExecutor(), options=[("grpc.http2.max_ping_strikes", 0)])
    methods: Any = {"SolveArray": grpc.unary_unary_rpc_method_handler(solve_slowly)}
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("ladders.v1.Solver", methods)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with ladders.Client(f"127.0.0.1:{port}", retry_for=0, options=HASTY) as client:
        assert client.solve_grids([[[-1]]]).tolist() == [0]
    server.stop(None)
