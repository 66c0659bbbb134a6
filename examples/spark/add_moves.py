"""Adds `moves` and `error` columns to a DataFrame of boards. Usage: add_moves.py HOST:PORT"""

import random
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

import grpc
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql.types import IntegerType, StringType, StructField, StructType

BATCH_BOARDS = 10_000
BATCH_BYTES = 4 << 20
ATTEMPTS = 8

Answer = tuple[int | None, str | None]


def to_board(rows: list[Any] | None) -> pb.Board:
    board = pb.Board()
    if rows and all(row and len(row) == len(rows[0]) and None not in row for row in rows):
        board.grid.cells.extend(cell for row in rows for cell in row)
        board.grid.columns = len(rows[0])
    else:
        # Slower, but it can carry nulls and uneven rows, and the server says what is wrong.
        board.matrix.extend(rows or [])
    return board


def batches(rows: Iterable[Row], column: str) -> Iterator[list[tuple[Row, pb.Board]]]:
    batch: list[tuple[Row, pb.Board]] = []
    size = 0
    for row in rows:
        board = to_board(row[column])
        if batch and (len(batch) == BATCH_BOARDS or size + board.ByteSize() > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append((row, board))
        size += board.ByteSize()
    if batch:
        yield batch


def solve(solver: SolverStub, boards: list[pb.Board], attempt: int = 1) -> list[Answer]:
    try:
        solutions = solver.SolveBatch(pb.BoardBatch(boards=boards), timeout=300).solutions
    except grpc.RpcError as error:
        # A board past the server's message size is always alone in its batch.
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED and len(boards) == 1:
            return [(None, error.details())]
        if error.code() != grpc.StatusCode.UNAVAILABLE or attempt == ATTEMPTS:
            raise
        time.sleep(random.uniform(0.1, 0.2) * 2**attempt)
        return solve(solver, boards, attempt + 1)
    return [(None, s.error.message) if s.HasField("error") else (s.moves, None) for s in solutions]


def with_moves(frame: DataFrame, column: str, address: str) -> DataFrame:
    """`column` holds each board as an array<array<int>>. A bad board keeps its row."""

    def solve_partition(rows: Iterable[Row]) -> Iterator[tuple[Any, ...]]:
        with grpc.insecure_channel(address) as channel:
            solver = SolverStub(channel)
            for batch in batches(rows, column):
                answers = solve(solver, [board for _, board in batch])
                yield from (
                    (*row, *answer) for (row, _), answer in zip(batch, answers, strict=True)
                )

    added = [StructField("moves", IntegerType()), StructField("error", StringType())]
    schema = StructType([*frame.schema.fields, *added])
    return frame.sparkSession.createDataFrame(frame.rdd.mapPartitions(solve_partition), schema)


def main(address: str) -> None:
    spark = (
        SparkSession.Builder()
        .master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    boards: list[Any] = [[[-1] * side] * side for side in range(1, 11)] * 2500
    boards += [[[-1, 0], [-1, 3]], [[-1, -1], [-1]], [[-1, None]], None]
    frame = spark.createDataFrame(list(enumerate(boards)), "id int, board array<array<int>>")

    solved = with_moves(frame, "board", address).cache()
    good = solved.where("error is null").selectExpr("count(*)", "sum(moves)").collect()[0]
    print(f"{good[0]} boards, {good[1]} moves")
    for row in solved.where("error is not null").orderBy("id").collect():
        print(f"{row.id}: {row.error}")
    spark.stop()


if __name__ == "__main__":
    main(sys.argv[1])
