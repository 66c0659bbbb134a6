"""Adds `moves` and `error` columns to a DataFrame of boards."""

from collections.abc import Iterable, Iterator

import ladders
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.functions import col
from pyspark.sql.types import IntegerType, StringType, StructField, StructType


def with_moves(frame: DataFrame, column: str, address: str | None = None) -> DataFrame:
    """`column` holds the boards, as `solve_column` takes them. A bad board keeps its row.

    With no address, the executors solve the boards themselves.
    """

    def solve_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        # Spark gives each task one core.
        client = (
            ladders.Client(address, retry_for=120) if address else ladders.Client.local(workers=1)
        )
        with client:
            for batch in batches:
                *kept, boards = batch.columns
                solved = [*kept, *client.solve_column(boards).columns]
                yield from pa.table(
                    solved, [*batch.schema.names[:-1], "moves", "error"]
                ).to_batches()

    added = [StructField("moves", IntegerType()), StructField("error", StringType())]
    # Spark itself finds the column, so it may be nested or in any letter case.
    with_boards = frame.select("*", col(column).alias("ladders_board"))
    return with_boards.mapInArrow(solve_partition, StructType([*frame.schema.fields, *added]))
