"""The server's CPU time a board through SolveArray, where the usual fast path does not apply.

Usage: cliffs.py HOST:PORT SERVER_PID
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import ladders
import numba
import numpy as np
from arrays import cells_by_square, textbook, workload
from numpy.typing import NDArray

Boards = NDArray[Any]


def awkward(name: str, count: int) -> Boards:
    """20x20 games that keep going backwards.

    In `slides` nearly every square slides back five. In `rooms`, walls of snakes part the board
    into rooms of ten squares, each with one door, and the doors lead through them in any order.
    """
    rng, by_square = np.random.default_rng(909), np.full((count, 401), -1, np.int16)
    if name == "slides":
        by_square[:, 8:400] = np.arange(8, 400) - 5 + (rng.random((count, 392)) < 0.05)
    else:
        for board in by_square:
            rooms = [1, *rng.permutation(np.arange(11, 391, 10)), 400]
            for room, following in zip(rooms, rooms[1:], strict=False):
                board[room + 4 : room + 10] = room
                board[room + rng.integers(4, 10)] = following
    cells = np.empty((count, 400), np.int16)
    cells[:, cells_by_square(20)] = by_square[:, 1:]
    return cells.reshape(count, 20, 20)


def compare(name: str, baseline: Callable[[], float], ours: Callable[[], float]) -> None:
    rounds = sorted(((baseline(), ours()) for _ in range(5)), key=lambda pair: pair[0] / pair[1])
    theirs, mine = rounds[2]
    print(f"{name:34}{theirs:8.0f} ns against {mine:7.0f} ns: {theirs / mine:.2f}x")


def main(address: str, server: str) -> None:
    client, compiled = ladders.Client(address), numba.njit(textbook)

    def server_nanoseconds() -> int:
        threads = Path(f"/proc/{server}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    def served(boards: Boards, rules: ladders.Rules | None = None, means: bool = False) -> float:
        solve: Any = client.solve_grids
        before = server_nanoseconds()
        solve(boards, rules=rules, means=means, on_bad="mark")
        return (server_nanoseconds() - before) / len(boards)

    def in_numba(boards: Boards) -> float:
        began = time.process_time_ns()
        compiled(boards.reshape(len(boards), -1), cells_by_square(20))
        return (time.process_time_ns() - began) / len(boards)

    for name in "rooms", "slides":
        boards = awkward(name, 20_000)
        expected = compiled(boards.reshape(len(boards), -1), cells_by_square(20))
        assert (client.solve_grids(boards) == expected).all()
        compare(f"numba on {name}", partial(in_numba, boards), partial(served, boards))

    classic = workload("classic")
    for name, rules in {
        "a die of 4": ladders.Rules(die_sides=4),
        "a die of 8": ladders.Rules(die_sides=8),
        "bouncing": ladders.Rules(overshoot="bounce"),
        "chains": ladders.Rules(chain_jumps=True),
    }.items():
        plain = partial(served, classic)
        compare(f"plain rules against {name}", plain, partial(served, classic, rules))

    for name in "classic", "leetcode", "deep":
        boards = workload(name)[:20_000]
        print(f"means of {name:25}{median(served(boards, means=True) for _ in range(5)):8.0f} ns")


if __name__ == "__main__":
    main(*sys.argv[1:])
