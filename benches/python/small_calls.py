"""CPU time a call for the local client, beside numba, when a call has few boards."""

from collections.abc import Callable
from functools import partial

import baselines
import ladders
from timing import compare
from workloads import Boards, workload

by_numba = partial(baselines.on_one_core, baselines.fewest_moves)


def call_each(solve: Callable[[Boards], object], arrays: list[Boards]) -> None:
    for boards in arrays:
        solve(boards)


def main() -> None:
    client, boards = ladders.Client.local(), workload("classic", 200_000)
    assert (client.solve_grids(boards) == by_numba(boards)).all()
    for size in 1, 10, 100, 1000:
        arrays = list(boards.reshape(-1, size, 10, 10)[:5000])
        theirs, ours = (partial(call_each, each, arrays) for each in (by_numba, client.solve_grids))
        compare(f"{size} in a call", len(arrays), theirs, ours)


if __name__ == "__main__":
    main()
