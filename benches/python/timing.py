"""Compares the CPU time of two ways to do the same work, on one core."""

import os
import time
from collections.abc import Callable

Run = Callable[[], object]


def compare(name: str, boards: int, baseline: Run, ours: Run) -> None:
    def nanoseconds(run: Run) -> float:
        began = time.process_time_ns()
        run()
        return (time.process_time_ns() - began) / boards

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rounds = [(nanoseconds(baseline), nanoseconds(ours)) for _ in range(9)]
    theirs, mine = sorted(rounds, key=lambda times: times[0] / times[1])[4]
    print(f"{name:22}{theirs:8.0f} ns against {mine:7.0f} ns: {theirs / mine:.2f}x")
