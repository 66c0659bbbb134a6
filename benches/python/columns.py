"""A local `solve_column` beside `solve_grids`, and untidy columns beside tidy ones."""

import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import ladders
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from arrays import compare
from workloads import Boards, workload

ROWS = 1_000_000


def nested(boards: Boards, nulls: Any = None, null_rows: Any = None) -> pa.Array:  # noqa: ANN401
    count, height, width = boards.shape
    cells = pa.array(boards.reshape(-1), mask=nulls)
    rows = pa.ListArray.from_arrays(np.arange(count * height + 1, dtype=np.int32) * width, cells)
    offsets = np.arange(count + 1, dtype=np.int32) * height
    return pa.ListArray.from_arrays(offsets, rows, mask=null_rows)


def pairs(boards: Boards) -> Iterator[tuple[str, Any, Any]]:
    """Each untidy column, after its name and a tidy one of the same size."""
    tidy, rng = nested(boards), np.random.default_rng(1)
    yield "one null cell", tidy, nested(boards, np.arange(boards.size) == boards.size // 2)
    yield "a null cell in 1% of rows", tidy, nested(boards, rng.random(boards.size, "f4") < 1e-4)
    yield "10% null rows", tidy, nested(boards, null_rows=pa.array(rng.random(ROWS) < 0.1))
    small = nested(np.minimum(boards[ROWS // 2 :, 1:, 1:], 81))
    both = pa.concat_arrays([tidy[: ROWS // 2], small])
    yield "two sizes, shuffled", tidy, both.take(rng.permutation(ROWS))
    floats = boards[:200_000].astype(float)
    with_nan = floats.copy()
    with_nan[777, 5, 5] = np.nan
    yield "one NaN", nested(floats), nested(with_nan)
    lists = boards[:20_000].tolist()
    yield "one NaN in pandas", pd.Series(lists), pd.Series([*lists[1:], [[np.nan] * 10] * 10])
    yield "one string in pandas", pd.Series(lists), pd.Series([*lists[1:], "missing"])


def seconds(client: ladders.Client, column: Any) -> float:  # noqa: ANN401
    began = time.perf_counter()
    client.solve_column(column)
    return time.perf_counter() - began


def added_mib(client: ladders.Client, column: Any) -> float:  # noqa: ANN401
    """The peaks of NumPy's and Arrow's allocations together, beyond the column itself."""
    usual = pa.default_memory_pool()
    counted = pa.proxy_memory_pool(usual)
    pa.set_memory_pool(counted)
    tracemalloc.start()
    client.solve_column(column)
    peak: int = tracemalloc.get_traced_memory()[1] + counted.max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(usual)
    return peak / 2**20


def main() -> None:
    boards = workload("classic", ROWS)
    with ladders.Client.local() as client:
        grids = partial(client.solve_grids, boards)
        for name, given in ("Arrow", nested(boards)), ("Polars", pl.Series(nested(boards))):
            assert (client.solve_column(given)["moves"].to_numpy() == grids()).all()
            compare(name, len(boards), grids, partial(client.solve_column, given))
        for name, tidy, untidy in pairs(boards):
            ratios = sorted(seconds(client, untidy) / seconds(client, tidy) for _ in range(7))
            before, after = added_mib(client, tidy), added_mib(client, untidy)
            print(f"{name:26} time {ratios[3]:.2f}x, adds {after:.0f} MiB against {before:.0f}")


if __name__ == "__main__":
    main()
