"""CPU time a call for `AsyncClient`, beside a generated `grpc.aio` client, as in a web handler."""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
import ladders
import numpy as np
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub
from workloads import Boards, workload

Solve = Callable[[Boards], Awaitable[Any]]
CALLERS, CALLS_EACH = 64, 60


async def microseconds(solve: Solve, boards: Boards) -> float:
    async def caller() -> None:
        for _ in range(CALLS_EACH):
            await solve(boards)

    began = time.process_time()
    await asyncio.gather(*(caller() for _ in range(CALLERS)))
    return (time.process_time() - began) * 1e6 / (CALLERS * CALLS_EACH)


async def main(address: str) -> None:
    stub: Any = SolverStub(grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))

    async def generated(boards: Boards) -> Boards:
        shape = pb.GridShape(rows=10, columns=10)
        reply = await stub.SolveArray(
            pb.BoardArray(grid=shape, value_bytes=1, values=boards.tobytes())
        )
        return np.frombuffer(reply.moves, "<i4")

    boards = workload("classic", 5)
    clients = {"served": ladders.AsyncClient(address), "local": ladders.AsyncClient.local()}
    for name, client in clients.items():
        assert (await client.solve_grids(boards) == await generated(boards)).all()
        rounds = [
            (await microseconds(client.solve_grids, boards), await microseconds(generated, boards))
            for _ in range(7)
        ]
        ours, theirs = sorted(rounds, key=lambda times: times[0] / times[1])[3]
        print(f"{name:8}{ours:5.0f} µs against {theirs:4.0f} µs: {ours / theirs:.2f} of its cost")


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(sys.argv[2]) :])
    asyncio.run(main(sys.argv[1]))
