"""Times NumPy's dense solve and stepping on the first track in a file, started off the board."""

import argparse
import json
import time

import numpy as np
from numpy.typing import NDArray

REPEATS = 300


def steps(last: int, jumps: dict[int, int]) -> NDArray[np.float64]:
    """The chance of each move, from every position but the last."""
    leads_to = np.arange(last + 1)
    leads_to[list(jumps)] = list(jumps.values())
    positions = np.arange(last)
    step = np.zeros((last, last + 1))
    for roll in range(1, 7):
        landed = positions + roll
        ended = np.where(landed > last, positions, leads_to[np.minimum(landed, last)])
        step[positions, ended] += 1 / 6
    return step


def statistics(last: int, jumps: dict[int, int]) -> dict[str, float]:
    step = steps(last, jumps)
    fundamental = np.eye(last) - step[:, :last]
    means = np.linalg.solve(fundamental, np.ones(last))
    second_moments = np.linalg.solve(fundamental, 2 * means - 1)

    # Stops where ladders does: the unfinished games no longer matter to 1e-9.
    standing, wins, finished = np.eye(1, last + 1)[0], [0.0], 0.0
    while finished < 1 - 1e-5:
        standing = standing[:last] @ step
        wins.append(standing.item(last))
        finished += wins[-1]
    median, p90 = np.searchsorted(np.cumsum(wins), [0.5, 0.9])
    return {
        "meanMoves": float(means[0]),
        "standardDeviation": float(np.sqrt(second_moments[0] - means[0] ** 2)),
        "medianMoves": float(median),
        "p90Moves": float(p90),
        "firstPlayerWinProbability": float(1 + np.dot(wins, wins)) / 2,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=argparse.FileType())
    track = json.loads(parser.parse_args().file.readline())["track"]
    jumps = {jump["source"]: jump["target"] for jump in track["jumps"]}
    found = statistics(track["squares"], jumps)
    began = time.perf_counter()
    for _ in range(REPEATS):
        statistics(track["squares"], jumps)
    seconds = (time.perf_counter() - began) / REPEATS
    print(json.dumps({"seconds": seconds, "statistics": found}))


if __name__ == "__main__":
    main()
