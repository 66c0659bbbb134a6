"""CPU time a board by the default rules, beside that by other rules."""

from functools import partial

import ladders
from timing import compare
from workloads import workload


def main() -> None:
    client = ladders.Client.local(workers=1)
    boards = workload("classic", 200_000)
    solve = partial(client.solve_grids, boards, on_bad="mark")
    for name, rules in {
        "a die of 4": ladders.Rules(die_sides=4),
        "a die of 8": ladders.Rules(die_sides=8),
        "bouncing": ladders.Rules(overshoot="bounce"),
        "chains": ladders.Rules(chain_jumps=True),
    }.items():
        compare(name, len(boards), solve, partial(solve, rules=rules))


if __name__ == "__main__":
    main()
