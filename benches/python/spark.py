"""Times the Spark example's `with_moves` on two local cores. Usage: spark.py HOST:PORT"""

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
from arrays import workload
from pyspark.sql import SparkSession

EXAMPLE = Path(__file__).parents[2] / "examples/spark"


def main(address: str) -> None:
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.Builder().master("local[2]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    spark.sparkContext.addPyFile(str(EXAMPLE / "add_moves.py"))
    from add_moves import with_moves

    boards = workload("classic").astype(np.int32)
    with ladders.Client(address) as client:
        expected = client.solve_grids(boards).sum()
    rows = pa.FixedSizeListArray.from_arrays(boards.ravel(), 10)
    table = pa.table({"board": pa.FixedSizeListArray.from_arrays(rows, 10)})
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table, f"{folder}/boards.parquet")
        frame = spark.read.parquet(folder).repartition(2).cache()
        frame.count()

        def rate() -> float:
            began = time.perf_counter()
            total = with_moves(frame, "board", address).selectExpr("sum(moves)").collect()[0][0]
            assert total == expected
            return len(boards) / (time.perf_counter() - began)

        print(f"{median(rate() for _ in range(5)):,.0f}")
    spark.stop()


if __name__ == "__main__":
    main(sys.argv[1])
