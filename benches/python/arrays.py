"""Boards a second from a NumPy array to its answers, beside numba on every core.

Usage: arrays.py HOST:PORT WORKLOAD
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import baselines
import ladders
import numpy as np
from workloads import workload

Run = Callable[[], object]


def compare(name: str, count: int, baseline: Run, ours: Run) -> None:
    def rate(run: Run) -> float:
        began = time.perf_counter()
        run()
        return count / (time.perf_counter() - began)

    rounds = [(rate(baseline), rate(ours)) for _ in range(7)]
    theirs, mine = sorted(rounds, key=lambda rates: rates[1] / rates[0])[3]
    print(f"{name:30}{mine:12,.0f} against {theirs:12,.0f}: {mine / theirs:.2f}x")


def main(address: str, name: str) -> None:
    boards = workload(name, 500_000)
    few = boards[:30_000]
    search = partial(baselines.on_every_core, baselines.fewest_moves, boards)
    means = partial(baselines.on_every_core, baselines.means, few)
    for kind, client in ("local", ladders.Client.local()), ("served", ladders.Client(address)):
        with client:
            assert (client.solve_grids(boards) == search()).all()
            compare(f"{name}, {kind}", len(boards), search, partial(client.solve_grids, boards))
            baselines.check_means(means(), client.solve_grids(few, means=True))
            ours = partial(client.solve_grids, few, means=True)
            compare(f"{name}, {kind}, means", len(few), means, ours)
            if name == "classic":
                # The baseline still finds only the moves.
                routes: Any = partial(client.solve_grids, boards, routes=True)
                moves_left: Any = partial(client.solve_grids, boards, moves_left=True)
                assert (np.count_nonzero(routes().rolls, axis=1) == search().clip(0)).all()
                assert (moves_left().moves_left[:, 1] == search()).all()
                compare(f"{name}, {kind}, routes", len(boards), search, routes)
                compare(f"{name}, {kind}, moves left", len(boards), search, moves_left)


if __name__ == "__main__":
    main(*sys.argv[1:])
