"""The boards that the Python benchmarks solve."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Boards = NDArray[Any]
# The side, the share of cells that jump, the longest jump, and the smallest type for a cell.
WORKLOADS = {
    "classic": (10, 0.19, 100, np.int8),
    "leetcode": (20, 0.10, 400, np.int16),
    "deep": (20, 0.10, 20, np.int16),
}


def cells_by_square(side: int) -> NDArray[np.uint32]:
    rows = np.arange(side * side, dtype=np.uint32).reshape(side, side)[::-1].copy()
    rows[1::2] = rows[1::2, ::-1]
    return rows.ravel()


def workload(name: str, count: int) -> Boards:
    side, density, reach, dtype = WORKLOADS[name]
    last, rng = side * side, np.random.default_rng(909)
    boards: Boards = np.full((count, last), -1, dtype)
    for square, cell in list(enumerate(cells_by_square(side), 1))[1:-1]:
        jumping = np.flatnonzero(rng.random(count) < density)
        low, high = max(1, square - reach), min(last, square + reach)
        boards[jumping, cell] = rng.integers(low, high + 1, len(jumping))
    return boards.reshape(count, side, side)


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
