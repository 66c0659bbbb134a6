"""A small job beside two long ones that ask for means.

Usage: sharing.py HOST:PORT
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import ladders
import numpy as np


def first_report(address: str) -> float:
    """Runs a long job for five seconds. Returns the seconds until it first reported progress."""
    rng = np.random.default_rng(909)
    shape = (100, 50, 50)
    grids = np.where(rng.random(shape) < 0.1, rng.integers(1, 2501, shape), -1).astype(np.int16)
    grids = np.tile(grids, (1000, 1, 1))
    began, reports = time.perf_counter(), list[float]()
    with ladders.Client(address, timeout=5) as client:
        try:
            client.solve_grids(
                grids, means=True, progress=lambda *_: reports.append(time.perf_counter())
            )
        except TimeoutError:
            pass
    return reports[0] - began


def main(address: str) -> None:
    with ThreadPoolExecutor() as pool, ladders.Client(address) as client:
        jobs = [pool.submit(first_report, address) for _ in range(2)]
        time.sleep(3)
        began = time.perf_counter()
        client.solve_grids(np.full((20_000, 10, 10), -1, np.int8))
        seconds = time.perf_counter() - began
    first = max(job.result() for job in jobs)
    print(
        f"beside two jobs of means: 20,000 boards in {seconds:.2f} s; they report in {first:.2f} s"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
