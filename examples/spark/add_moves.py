"""Adds `moves` and `error` columns to a DataFrame of boards."""

from collections.abc import Iterable, Iterator
from typing import Any

import grpc
import ladders
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ladders.v1 import solver_pb2 as pb
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql.types import IntegerType, StringType, StructField, StructType

# The server explains this many bad boards in a call.
REASONS = 100
REFUSALS = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.RESOURCE_EXHAUSTED)


def with_moves(frame: DataFrame, column: str, address: str) -> DataFrame:
    """`column` holds each board as an array<array<int>>. A bad board keeps its row."""

    def solve_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with ladders.Client(address, retry_for=120) as client:
            for batch in batches:
                moves, errors = solve(client, batch.column(column))
                batch = batch.append_column("moves", pa.array(moves, mask=moves == ladders.BAD))
                yield batch.append_column("error", pa.array(errors, pa.string()))

    added = [StructField("moves", IntegerType()), StructField("error", StringType())]
    return frame.mapInArrow(solve_partition, StructType([*frame.schema.fields, *added]))


def solve(client: ladders.Client, boards: pa.Array) -> tuple[NDArray[np.int32], NDArray[Any]]:
    moves, errors = np.full(len(boards), ladders.BAD, np.int32), np.full(len(boards), None)
    heights, widths = shapes(boards)
    for key in np.unique(heights << 32 | widths):
        height, width = divmod(int(key), 1 << 32)
        places = np.flatnonzero((heights == height) & (widths == width))
        alike = boards if len(places) == len(boards) else boards.take(places)
        try:
            if width > 0:
                cells = alike.flatten().flatten().to_numpy().reshape(-1, height, width)
                moves[places], errors[places] = solve_grids(client, cells)
            else:
                moves[places], errors[places] = solve_matrices(client, alike.to_pylist())
        except ladders.CallError as error:
            if error.code not in REFUSALS:
                raise
            errors[places] = error.message
    return moves, errors


def shapes(boards: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each board's rows and columns. One that is not a full grid of integers has 0 columns."""
    rows = boards.flatten()
    heights, lengths = (
        pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)
        for lists in (boards, rows)
    )
    owners = np.repeat(np.arange(len(boards)), heights)
    widths = np.zeros(len(boards), np.int64)
    widths[owners] = lengths
    widths[owners[lengths != widths[owners]]] = 0
    cells = rows.flatten()
    if cells.null_count:
        widths[np.repeat(owners, lengths)[cells.is_null().to_numpy(zero_copy_only=False)]] = 0
    return heights, widths * pa.types.is_integer(cells.type)


def solve_grids(client: ladders.Client, cells: NDArray[Any]) -> tuple[Any, Any]:
    moves, errors = client.solve_grids(cells, on_bad="mark"), np.full(len(cells), None)
    bad = np.flatnonzero(moves == ladders.BAD)
    for first in range(0, len(bad), REASONS):
        places = bad[first : first + REASONS]
        try:
            client.solve_grids(cells[places])
        except ladders.BadBoardsError as error:
            errors[places] = list(error.reasons.values())
    return moves, errors


def solve_matrices(client: ladders.Client, boards: list[Any]) -> tuple[Any, Any]:
    """Slower, but it can carry nulls and uneven rows, and the server says what is wrong."""
    messages = [pb.Board() for _ in boards]
    for message, rows in zip(messages, boards, strict=True):
        message.matrix.extend(rows or [])
    solutions = client.solve_messages(messages)
    moves = [ladders.BAD if answer.HasField("error") else answer.moves for answer in solutions]
    return moves, [answer.error.message or None for answer in solutions]
