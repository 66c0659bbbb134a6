"""CPU time a board for the local client with one worker, beside numba."""

from functools import partial

import baselines
import ladders
from timing import compare
from workloads import WORKLOADS, awkward, workload


def main() -> None:
    client = ladders.Client.local(workers=1)
    arrays = {name: workload(name, 200_000) for name in WORKLOADS}
    for name, boards in (arrays | {n: awkward(n, 20_000) for n in ("rooms", "slides")}).items():
        search = partial(baselines.on_one_core, baselines.fewest_moves, boards)
        assert (client.solve_grids(boards) == search()).all()
        compare(name, len(boards), search, partial(client.solve_grids, boards))
    for name in "classic", "leetcode":
        # For these two, the baseline still finds only the moves.
        boards = arrays[name]
        search = partial(baselines.on_one_core, baselines.fewest_moves, boards)
        routes = partial(client.solve_grids, boards, routes=True)
        compare(f"{name}, routes", len(boards), search, routes)
        moves_left = partial(client.solve_grids, boards, moves_left=True)
        compare(f"{name}, moves left", len(boards), search, moves_left)
        boards = boards[:20_000]
        means = partial(baselines.on_one_core, baselines.means, boards)
        baselines.check_means(means(), client.solve_grids(boards, means=True))
        ours = partial(client.solve_grids, boards, means=True)
        compare(f"{name}, means", len(boards), means, ours)


if __name__ == "__main__":
    main()
