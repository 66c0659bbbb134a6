"""The server's CPU time a board through SolveArray, where the usual fast path does not apply.

Usage: cliffs.py HOST:PORT SERVER_PID
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import baselines
import ladders
from workloads import Boards, awkward, workload


def compare(name: str, baseline: Callable[[], float], ours: Callable[[], float]) -> None:
    rounds = sorted(((baseline(), ours()) for _ in range(5)), key=lambda pair: pair[0] / pair[1])
    theirs, mine = rounds[2]
    print(f"{name:34}{theirs:8.0f} ns against {mine:7.0f} ns: {theirs / mine:.2f}x")


def main(address: str, server: str) -> None:
    client = ladders.Client(address)

    def server_nanoseconds() -> int:
        threads = Path(f"/proc/{server}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    def served(boards: Boards, rules: ladders.Rules | None = None, means: bool = False) -> float:
        solve: Any = client.solve_grids
        before = server_nanoseconds()
        solve(boards, rules=rules, means=means, on_bad="mark")
        return (server_nanoseconds() - before) / len(boards)

    def in_numba(baseline: baselines.Baseline, boards: Boards) -> float:
        began = time.process_time_ns()
        baselines.on_one_core(baseline, boards)
        return (time.process_time_ns() - began) / len(boards)

    for name in "rooms", "slides":
        boards = awkward(name, 20_000)
        expected = baselines.on_one_core(baselines.fewest_moves, boards)
        assert (client.solve_grids(boards) == expected).all()
        baseline = partial(in_numba, baselines.fewest_moves, boards)
        compare(f"numba on {name}", baseline, partial(served, boards))

    classic = workload("classic", 200_000)
    for name, rules in {
        "a die of 4": ladders.Rules(die_sides=4),
        "a die of 8": ladders.Rules(die_sides=8),
        "bouncing": ladders.Rules(overshoot="bounce"),
        "chains": ladders.Rules(chain_jumps=True),
    }.items():
        plain = partial(served, classic)
        compare(f"plain rules against {name}", plain, partial(served, classic, rules))

    for name in "classic", "leetcode", "deep":
        boards = workload(name, 20_000)
        expected = baselines.on_one_core(baselines.means, boards)
        baselines.check_means(expected, client.solve_grids(boards, means=True))
        baseline = partial(in_numba, baselines.means, boards)
        compare(f"numba on means of {name}", baseline, partial(served, boards, means=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
