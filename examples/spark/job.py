"""A job that imports `with_moves`. Usage: spark-submit --py-files ... job.py [HOST:PORT]"""

import sys
from typing import Any

from add_moves import with_moves
from pyspark.sql import SparkSession

spark = SparkSession.Builder().getOrCreate()
boards: list[Any] = [[[-1] * side] * side for side in range(1, 11)] * 2500
boards += [[[-1, 0], [-1, 3]], [[-1, -1], [-1]], [[-1, None]], None, [[-1, 2**31]]]
frame = spark.createDataFrame(list(enumerate(boards)), "id int, board array<array<long>>")
frame = frame.selectExpr("id", "struct(board) as game")

solved = with_moves(frame, "Game.Board", *sys.argv[1:]).cache()
good = solved.where("error is null").selectExpr("count(*)", "sum(moves)").collect()[0]
print(f"{good[0]} boards, {good[1]} moves")
for row in solved.where("moves is null").orderBy("id").collect():
    print(f"{row.id}: {row.error}")
spark.stop()
