"""Boards a second through `solve_column`, beside `solve_grids`, with the local client."""

from functools import partial

import ladders
import polars as pl
import pyarrow as pa
from arrays import compare
from workloads import workload

boards = workload("classic", 1_000_000)
rows = pa.FixedSizeListArray.from_arrays(boards.reshape(-1), 10)
column = pa.FixedSizeListArray.from_arrays(rows, 10).cast(pa.list_(pa.list_(pa.int8())))
with ladders.Client.local() as client:
    grids = partial(client.solve_grids, boards)
    for name, given in ("Arrow", column), ("Polars", pl.Series(column)):
        assert (client.solve_column(given)["moves"].to_numpy() == grids()).all()
        compare(name, len(boards), grids, partial(client.solve_column, given))
