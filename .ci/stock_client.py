"""A stock grpcio client with no retries of its own, for `.ci/outside`."""

import os
import signal
import sys
import time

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


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
