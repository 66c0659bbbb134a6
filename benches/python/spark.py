"""Times the Spark example on two local cores.

Usage: spark.py HOST:PORT
"""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import ladders
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from workloads import workload

ROOT = Path(__file__).parents[2]
EXAMPLE = "examples/spark/add_moves.py"


def main(address: str) -> None:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.Builder().master("local[2]").config("spark.ui.enabled", "false")
    # Over TCP, Spark and its Python worker can both fill their buffers and wait for ever.
    builder.config("spark.python.unix.domain.socket.enabled", "true")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    boards = workload("classic", 200_000).astype(np.int32)
    with ladders.Client(address) as client:
        expected = client.solve_grids(boards).sum()
    rows = pa.FixedSizeListArray.from_arrays(boards.ravel(), 10)
    table = pa.table({"board": pa.FixedSizeListArray.from_arrays(rows, 10)})
    with tempfile.TemporaryDirectory() as folder:
        spark.sparkContext.addPyFile(str(ROOT / EXAMPLE))
        pq.write_table(table, f"{folder}/boards.parquet")
        frame = spark.read.parquet(f"{folder}/boards.parquet").repartition(2).cache()
        frame.count()

        def rate() -> float:
            with_moves = importlib.import_module("add_moves").with_moves
            began = time.perf_counter()
            total = with_moves(frame, "board", address).selectExpr("sum(moves)").collect()[0][0]
            assert total == expected
            return len(boards) / (time.perf_counter() - began)

        rates = [rate() for _ in range(5)]
    spark.stop()
    print(f"{median(rates):,.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
