"""Boards a second from a NumPy array to its answers, beside numba on every core.

Usage: arrays.py HOST:PORT WORKLOAD
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import ladders
import numba
import numpy as np
from numpy.typing import NDArray

BOARDS = 200_000
# The side, the share of cells that jump, the longest jump, and the smallest type for a cell.
WORKLOADS = {
    "classic": (10, 0.19, 100, np.int8),
    "leetcode": (20, 0.10, 400, np.int16),
    "deep": (20, 0.10, 20, np.int16),
}


def cells_by_square(side: int) -> NDArray[np.uint32]:
    rows = np.arange(side * side, dtype=np.uint32).reshape(side, side)[::-1]
    return np.concatenate([row[::-1] if index % 2 else row for index, row in enumerate(rows)])


def workload(name: str) -> NDArray[Any]:
    side, density, reach, dtype = WORKLOADS[name]
    last, rng = side * side, np.random.default_rng(909)
    boards: NDArray[Any] = np.full((BOARDS, last), -1, dtype)
    for square, cell in list(enumerate(cells_by_square(side), 1))[1:-1]:
        jumping = np.flatnonzero(rng.random(BOARDS) < density)
        low, high = max(1, square - reach), min(last, square + reach)
        boards[jumping, cell] = rng.integers(low, high + 1, len(jumping))
    return boards.reshape(BOARDS, side, side)


def textbook(boards: NDArray[Any], cell_of: NDArray[np.uint32]) -> NDArray[np.int32]:
    count, last = boards.shape
    found = np.empty(count, np.int32)
    distance, frontier = np.empty(last + 1, np.int32), np.empty(last + 1, np.int32)
    for number in range(count):
        board = boards[number]
        distance.fill(-1)
        distance[1], frontier[0], done, queued = 0, 1, 0, 1
        while done < queued and distance[last] < 0:
            here = frontier[done]
            done += 1
            for square in range(here + 1, min(here + 6, last) + 1):
                cell = board[cell_of[square - 1]]
                # Unsigned indices spare numba its test for wrapping round.
                there = np.uint32(square if cell < 0 else cell)
                if distance[there] < 0:
                    distance[there], frontier[np.uint32(queued)] = distance[here] + 1, there
                    queued += 1
        found[number] = distance[last]
    return found


def main(address: str, name: str) -> None:
    boards, compiled = workload(name), numba.njit(textbook, nogil=True)
    cell_of, cores = cells_by_square(boards.shape[1]), len(os.sched_getaffinity(0))
    shares = np.array_split(boards.reshape(BOARDS, -1), cores)
    pool = ThreadPoolExecutor(cores)

    def in_numba() -> NDArray[np.int32]:
        return np.concatenate(list(pool.map(compiled, shares, [cell_of] * cores)))

    expected = in_numba()

    def rate(solve: Callable[[], NDArray[np.int32]]) -> float:
        began = time.perf_counter()
        moves = solve()
        seconds = time.perf_counter() - began
        assert (moves == expected).all()
        return BOARDS / seconds

    for kind, client in ("local", ladders.Client.local()), ("served", ladders.Client(address)):
        with client:
            rounds = [(rate(in_numba), rate(partial(client.solve_grids, boards))) for _ in range(5)]
        theirs, ours = sorted(rounds, key=lambda rates: rates[1] / rates[0])[2]
        print(f"{name:10} numba {theirs:9,.0f}, {kind:6} {ours:10,.0f}: {ours / theirs:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
