"""CPU time a row for `solve_parquet`, beside pyarrow's reading and writing with `solve_column`."""

import tempfile
from functools import partial
from pathlib import Path

import ladders
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import compare
from workloads import workload

ROWS = 300_000


def by_hand(client: ladders.Client, source: Path, target: Path) -> None:
    table = pq.read_table(source)
    answers = client.solve_column(table["grid"])
    for name in answers.column_names:
        table = table.append_column(name, answers[name])
    pq.write_table(table, target)


def main() -> None:
    offsets = np.arange(ROWS + 1, dtype=np.int32) * 100
    cells = pa.ListArray.from_arrays(offsets, workload("classic", ROWS).ravel().astype(np.int64))
    grids = pa.StructArray.from_arrays([cells, pa.array(np.full(ROWS, 10))], ["cells", "columns"])
    with tempfile.TemporaryDirectory() as folder, ladders.Client.local() as client:
        source, theirs, ours = (Path(folder, name) for name in ("source", "theirs", "ours"))
        pq.write_table(pa.table({"id": np.arange(ROWS).astype(str), "grid": grids}), source)
        baseline = partial(by_hand, client, source, theirs)
        compare("classic", ROWS, baseline, partial(client.solve_parquet, source, ours))
        assert pq.read_table(ours).equals(pq.read_table(theirs))


if __name__ == "__main__":
    main()
