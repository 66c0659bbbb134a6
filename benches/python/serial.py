"""The calling thread's share of the CPU time of a large local call, which no more cores can cut."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import ladders
from columns import nested
from workloads import workload


def share(run: Callable[[], object]) -> float:
    own, every = time.thread_time(), time.process_time()
    answers = run()
    found = (time.thread_time() - own) / (time.process_time() - every)
    del answers
    return found


def main() -> None:
    client, boards = ladders.Client.local(), workload("classic", 1_000_000)
    forms = {
        "array": partial(client.solve_grids, boards),
        "column": partial(client.solve_column, nested(boards)),
    }
    for form, solve in forms.items():
        for asked in "moves", "routes", "moves_left", "means":
            options: Any = {} if asked == "moves" else {asked: True}
            shares = sorted(share(partial(solve, **options)) for _ in range(5))
            print(f"{form:8}{asked:12}{shares[2]:.1%}")


if __name__ == "__main__":
    main()
