"""Boards a second from Python, building them included. Usage: client_rates.py HOST:PORT < JSONL"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from statistics import median

import grpc
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub

BATCH = 10_000


def main(address: str) -> None:
    grids: list[list[int]] = [json.loads(line)["grid"]["cells"] for line in sys.stdin]
    solver = SolverStub(grpc.insecure_channel(address))

    def by_stream() -> Iterable[pb.Solution]:
        yield from solver.SolveStream(pb.Board(grid=pb.Grid(cells=cells)) for cells in grids)

    def by_batch() -> Iterable[pb.Solution]:
        for first in range(0, len(grids), BATCH):
            boards = [pb.Board(grid=pb.Grid(cells=cells)) for cells in grids[first : first + BATCH]]
            yield from solver.SolveBatch(pb.BoardBatch(boards=boards)).solutions

    expected = [solution.moves for solution in by_batch()]

    def rate(solve: Callable[[], Iterable[pb.Solution]]) -> float:
        began = time.perf_counter()
        assert [solution.moves for solution in solve()] == expected
        return len(grids) / (time.perf_counter() - began)

    for name, solve in [("stream", by_stream), ("batch", by_batch)]:
        print(f"{name}: {median(rate(solve) for _ in range(5)):.0f} boards a second")


if __name__ == "__main__":
    main(sys.argv[1])
