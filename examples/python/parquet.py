"""Adds `moves` and `error` columns to a Parquet file, whose `cells` column holds the boards.

It works a batch at a time, so the file may be larger than memory. The result gets its name
only once it is whole, so OUT may be IN, and an interruption loses nothing.

Usage: parquet.py [HOST:PORT] IN OUT
"""

import sys
import tempfile
from pathlib import Path

import ladders
import pyarrow as pa
import pyarrow.parquet as pq

*addresses, source, destination = sys.argv[1:]
# Without a buffer size, pyarrow would read each row group whole.
boards = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
added = [pa.field("moves", pa.int32()), pa.field("error", pa.string())]
if taken := {field.name for field in added} & set(boards.schema_arrow.names):
    sys.exit(f"{source} already has a column named {min(taken)}; rename or drop it first")
schema = pa.schema([*boards.schema_arrow, *added])
client = ladders.Client(addresses) if addresses else ladders.Client.local()
rows = bad = 0
# A rename cannot cross file systems, so the temporary folder is beside the result.
with client, tempfile.TemporaryDirectory(prefix=".", dir=Path(destination).parent) as folder:
    unfinished = Path(folder, "unfinished")
    with pq.ParquetWriter(unfinished, schema) as writer:
        for batch in boards.iter_batches(batch_size=16_384):
            solved = client.solve_column(batch.column("cells"))
            writer.write_table(pa.table([*batch.columns, *solved.columns], schema=schema))
            rows, bad = rows + len(batch), bad + solved["moves"].null_count
    unfinished.replace(destination)
print(f"{rows} rows, of which {bad} are bad")
