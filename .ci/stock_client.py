"""A stock grpcio client with no retries of its own, for `.ci/outside`."""

import os
import queue
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub

SMALL = pb.Board(track=pb.Track(squares=9))
# A minute or more of work, so that a drain lasts.
SLOW = pb.Board(track=pb.Track(squares=16_000_000), rules=pb.Rules(die_sides=1))


def connect(target: str) -> SolverStub:
    return SolverStub(grpc.insecure_channel(target, [("grpc.default_authority", "ladders")]))


def roll(target: str, replica: str, pid: str) -> None:
    """Makes 150 calls while a replica drains. At most two may fail."""
    busy = connect(replica).SolveBatch.future(pb.BoardBatch(boards=[SLOW] * 5000))
    solver, failed = connect(target), 0
    for index in range(150):
        if index == 20:
            os.kill(int(pid), signal.SIGTERM)
        try:
            assert solver.Solve(SMALL, timeout=10).moves == 2
        except grpc.RpcError:
            failed += 1
        time.sleep(0.02)
    assert busy.running(), "the drain should have outlasted the calls"
    busy.cancel()
    print(f"{failed} of 150 calls failed")
    assert failed <= 2


def refusals(target: str) -> None:
    """Against replicas that take messages of up to 256 KiB."""
    solver, large = connect(target), pb.Board(grid=pb.Grid(cells=[-1] * 1_000_000))
    for index in range(100):
        try:
            if index % 2:
                solver.SolveBatch(pb.BoardBatch(boards=[large]), timeout=10)
            else:
                list(solver.SolveStream(iter([SMALL, large]), timeout=10))
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED, (index, error)
        else:
            raise AssertionError("it should have been refused")


def pause(target: str) -> None:
    """Stops reading for 50 s, and goes on sending."""
    board, count = pb.Board(id="x" * 1000, track=pb.Track(squares=9)), 60_000
    options = [("grpc.http2.bdp_probe", 0)]
    solver = SolverStub(grpc.insecure_channel(target, options))
    solutions = solver.SolveStream(iter([board] * count), timeout=600)
    next(solutions)
    time.sleep(50)
    assert 1 + sum(solution.moves == 2 for solution in solutions) == count


def long_call(target: str) -> None:
    """Makes ever larger calls, until one has taken over 30 s."""
    solver, boards, took = connect(target), 200, 0.0
    while took < 30:
        began = time.monotonic()
        reply = solver.SolveBatch(pb.BoardBatch(boards=[SLOW] * boards), timeout=600)
        took = time.monotonic() - began
        assert [solution.moves for solution in reply.solutions] == [15_999_999] * boards
        boards = int(boards * 40 / took)


def cut(target: str, ready: str) -> None:
    """Keeps a stream on each of two replicas, until the one on a frozen replica is cut."""
    options = [("grpc.use_local_subchannel_pool", 1)]
    stubs = [SolverStub(grpc.insecure_channel(target, options)) for _ in range(2)]
    codes, streams = queue.SimpleQueue[grpc.StatusCode](), list[Any]()

    def boards() -> Iterator[pb.Board]:
        yield SMALL
        time.sleep(600)

    for stub in stubs:
        streams.append(stub.SolveStream(boards()))
        assert next(streams[-1]).moves == 2
        streams[-1].add_done_callback(lambda ended: codes.put(ended.code()))
    Path(ready).touch()
    assert codes.get(timeout=60) == grpc.StatusCode.UNAVAILABLE
    assert sum(stream.running() for stream in streams) == 1
    for stream in streams:
        stream.cancel()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
