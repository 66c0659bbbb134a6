"""Times NumPy on the whole analysis of the first track in a file, started off the board.

It prints the seconds taken, and the figures as one list.
"""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray
from statistics_numpy import steps

REPEATS = 50
PLAYERS = 3


def analysis(last: int, jumps: dict[int, int]) -> NDArray[np.float64]:
    step, identity, ones = steps(last, jumps), np.eye(last), np.ones(last)
    fundamental = np.linalg.inv(identity - step[:, :last])
    left, throws = fundamental @ ones, fundamental[0]
    deviation = np.sqrt(throws @ (2 * left - 1) - left[0] ** 2)

    effects = []
    for source in sorted(jumps):
        others = steps(last, {start: end for start, end in jumps.items() if start != source})
        without = np.linalg.solve(identity - others[:, :last], ones)[0]
        effects += [throws[max(source - 6, 0) : source].sum() / 6, without]

    standing, wins, finished = np.eye(1, last + 1)[0], [0.0], 0.0
    while finished < 1 - 1e-9:
        standing = standing[:last] @ step
        wins.append(standing.item(last))
        finished += wins[-1]
    unfinished, seats = 1 - np.cumsum(wins), np.arange(PLAYERS)[:, None]
    takes_turn = unfinished[1:] ** seats * unfinished[:-1] ** (PLAYERS - seats)
    chances = takes_turn @ (wins[1:] / unfinished[:-1])
    single = [deviation, takes_turn[0].sum(), takes_turn.sum()]
    return np.concatenate([single, chances, left, [0], throws @ step, effects, wins])


def main(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        track = json.loads(file.readline())["track"]
    jumps = {jump["source"]: jump["target"] for jump in track["jumps"]}
    figures = analysis(track["squares"], jumps)
    began = time.perf_counter()
    for _ in range(REPEATS):
        analysis(track["squares"], jumps)
    print(json.dumps([(time.perf_counter() - began) / REPEATS, figures.tolist()]))


if __name__ == "__main__":
    main(sys.argv[1])
