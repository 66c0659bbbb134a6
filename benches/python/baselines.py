"""What a Python user could write in place of ladders, compiled by numba."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from workloads import Boards, cells_by_square

Baseline = Callable[[Boards, NDArray[np.uint32]], NDArray[Any]]


def on_one_core(baseline: Baseline, boards: Boards) -> NDArray[Any]:
    return baseline(boards.reshape(len(boards), -1), cells_by_square(boards.shape[1]))


def on_every_core(baseline: Baseline, boards: Boards) -> NDArray[Any]:
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        shares = pool.map(on_one_core, [baseline] * cores, np.array_split(boards, cores))
        return np.concatenate(list(shares))


@numba.njit(nogil=True)
def fewest_moves(boards: Boards, cell_of: NDArray[np.uint32]) -> NDArray[np.int32]:
    """The textbook search."""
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


@numba.njit(nogil=True, fastmath={"arcp", "contract", "reassoc"}, error_model="numpy")
def means(boards: Boards, cell_of: NDArray[np.uint32]) -> NDArray[np.float64]:
    """The mean and the deviation of each game's length, with the snakes' tails as unknowns.

    It is right only for a board with no traps, and no jump on its last square.
    """
    count, last = boards.shape
    found, end = np.empty((count, 2)), np.empty(last + 1, np.uint32)
    column_of, tails = np.empty(last + 1, np.int32), np.empty(last, np.uint32)
    for number in range(count):
        column_of.fill(-1)
        unknowns = 0
        for square in range(1, last + 1):
            cell = boards[number, cell_of[square - 1]]
            end[square] = square if cell < 0 else cell
            if 0 <= cell < square and column_of[cell] < 0:
                column_of[cell], tails[unknowns] = unknowns, cell
                unknowns += 1

        # A square's row has the chance that each tail comes first, and then the moves until one.
        standing, landing = np.zeros((last + 1, unknowns + 1)), np.zeros((last + 7, unknowns + 1))
        for square in range(last - 1, 0, -1):
            scale = 1.0 / min(6, last - square)
            for column in range(unknowns + 1):
                total = 0.0
                for roll in range(1, 7):
                    total += landing[square + roll, column]
                standing[square, column] = scale * total
            standing[square, unknowns] += 6 * scale
            if end[square] < square:
                landing[square, column_of[end[square]]] = 1.0
            else:
                for column in range(unknowns + 1):
                    landing[square, column] = standing[end[square], column]

        factors, from_tails = np.empty((unknowns, unknowns)), np.empty(unknowns)
        for row in range(unknowns):
            for column in range(unknowns):
                factors[row, column] = -standing[tails[row], column]
            factors[row, row] += 1.0
            from_tails[row] = standing[tails[row], unknowns]
        factorise(factors)
        substitute(factors, from_tails)

        # The mean square is a total like the mean, in which a move counts twice its mean less one.
        squares, landed = np.zeros(last + 1), np.zeros(last + 7)
        mean = 0.0
        for square in range(last - 1, 0, -1):
            mean = standing[square, unknowns]
            for column in range(unknowns):
                mean += standing[square, column] * from_tails[column]
            total = 12 * mean - 6
            for roll in range(1, 7):
                total += landed[square + roll]
            squares[square] = total / min(6, last - square)
            landed[square] = 0.0 if end[square] < square else squares[end[square]]
        for row in range(unknowns):
            from_tails[row] = squares[tails[row]]
        substitute(factors, from_tails)
        for column in range(unknowns):
            squares[1] += standing[1, column] * from_tails[column]
        found[number, 0], found[number, 1] = mean, np.sqrt(squares[1] - mean * mean)
    return found


@numba.njit(inline="always")
def factorise(matrix: NDArray[np.float64]) -> None:
    for done in range(len(matrix)):
        for row in range(done + 1, len(matrix)):
            multiple = matrix[row, done] = matrix[row, done] / matrix[done, done]
            for column in range(done + 1, len(matrix)):
                matrix[row, column] -= multiple * matrix[done, column]


@numba.njit(inline="always")
def substitute(factors: NDArray[np.float64], values: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        for column in range(row):
            values[row] -= factors[row, column] * values[column]
    for row in range(len(values) - 1, -1, -1):
        for column in range(row + 1, len(values)):
            values[row] -= factors[row, column] * values[column]
        values[row] /= factors[row, row]


def check_means(expected: NDArray[np.float64], found: Any) -> None:  # noqa: ANN401
    """The few boards with traps are beyond the baseline."""
    ours = np.stack([found.mean_moves, found.standard_deviation], axis=1)
    assert np.isclose(ours, expected, rtol=1e-6).all(axis=1).mean() > 0.99
