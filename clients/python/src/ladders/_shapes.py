"""Sorts the rows of a column into blocks of boards of one shape."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Smaller chunks are joined, since each block waits for its last answer before the next begins.
_LEAST_ROWS = 16_384


class Block(NamedTuple):
    """`boards` is `[n, rows, columns]`, or else a list of rows that are not grids of integers."""

    places: NDArray[np.int64] | slice
    boards: NDArray[Any] | list[Any]


def blocks(column: Any) -> Iterator[Block]:  # noqa: ANN401
    first = 0
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not isinstance(column, pa.Array | pa.ChunkedArray):
        column = _to_arrow(column)
    if isinstance(column, list):
        yield from _of_objects(column)
        return
    if not (_is_list(column.type) or pa.types.is_null(column.type) or len(column) == 0):
        raise TypeError(f"the column holds {column.type}; each row must be a list of cells or rows")
    for chunk in _joined(getattr(column, "chunks", [column])):
        yield from _of_arrow(chunk, first)
        first += len(chunk)


def _to_arrow(column: Any) -> pa.Array | list[Any]:  # noqa: ANN401
    """Gives a list if no one Arrow type holds the rows, or if Arrow would ignore a row's mask."""
    holds_objects = getattr(column, "dtype", object) == np.dtype(object)
    if not (holds_objects and any(isinstance(row, np.ma.MaskedArray) for row in column)):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(column, from_pandas=True)
    return list(column)


def _is_list(kind: pa.DataType) -> bool:
    return "list" in str(kind).partition("<")[0]


def _joined(chunks: list[pa.Array]) -> Iterator[pa.Array]:
    waiting, rows, size = [], 0, 0
    for index, chunk in enumerate(chunks, 1):
        waiting.append(chunk)
        rows, size = rows + len(chunk), size + chunk.nbytes
        if rows and (rows >= _LEAST_ROWS or size >= 16 << 20 or index == len(chunks)):
            yield pa.concat_arrays(waiting) if len(waiting) > 1 else chunk
            waiting, rows, size = [], 0, 0


def _of_arrow(boards: pa.Array, first: int) -> Iterator[Block]:
    if not _is_list(boards.type):
        yield Block(slice(first, first + len(boards)), boards.to_pylist())
        return
    heights, widths = _shapes(boards)
    keys = heights << 32 | widths
    groups: list[Any] = [None]
    if keys.min() != keys.max():
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    for group in groups:
        one = 0 if group is None else group[0]
        alike = boards if group is None else boards.take(group)
        places = slice(first, first + len(boards)) if group is None else first + group
        cells = _integers(_cells(alike)) if widths[one] else None
        if cells is None:
            yield Block(places, alike.to_pylist())
        else:
            yield Block(places, cells.reshape(-1, heights[one], widths[one]))


def _cells(boards: pa.Array) -> pa.Array:
    inner = boards.flatten()
    return inner.flatten() if _is_list(inner.type) else inner


def _integers(cells: pa.Array) -> NDArray[Any] | None:
    """pandas turns integers into floats wherever a column has a gap."""
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    return cells.to_numpy() if pa.types.is_integer(cells.type) else None


def _lengths(lists: pa.Array) -> NDArray[Any]:
    lengths = pc.list_value_length(lists)
    found: NDArray[Any] = (lengths.fill_null(0) if lengths.null_count else lengths).to_numpy()
    return found


def _shapes(boards: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each board's rows and columns. One that is not a full grid has 0 columns."""
    counts, inner = _lengths(boards).astype(np.int64), boards.flatten()
    if _is_list(inner.type):
        heights, lengths, widths = counts, _lengths(inner), np.zeros(len(boards), np.int64)
        if len(lengths) and lengths.min() == lengths.max():
            widths[heights > 0] = lengths[0]
        else:
            owners = np.repeat(np.arange(len(boards)), heights)
            widths[owners] = lengths
            widths[owners[lengths != widths[owners]]] = 0
    else:
        heights = np.sqrt(counts).astype(np.int64)
        widths = np.where(heights * heights == counts, heights, 0)
    cells = _cells(boards)
    if cells.null_count:
        gaps = np.flatnonzero(cells.is_null().to_numpy(zero_copy_only=False))
        if _is_list(inner.type):
            gaps = np.searchsorted(np.cumsum(lengths), gaps, side="right")
        widths[np.searchsorted(np.cumsum(counts), gaps, side="right")] = 0
    return heights, widths


def _of_objects(rows: list[Any]) -> Iterator[Block]:
    places, odd = defaultdict[tuple[int, ...], list[int]](list), []
    for index, row in enumerate(rows):
        rows[index] = row = _plain(row)
        try:
            grid = np.asarray(as_rows(row))
        except ValueError:
            grid = np.empty(0)
        if grid.ndim == 2 and grid.size and grid.dtype.kind == "i":
            rows[index] = grid
            places[grid.shape].append(index)
        else:
            odd.append(index)
    for alike in places.values():
        yield Block(np.array(alike), np.stack([rows[index] for index in alike]))
    yield Block(np.array(odd, np.int64), [rows[index] for index in odd])


def _plain(value: Any) -> Any:  # noqa: ANN401
    """As Python's own lists and numbers. A masked value becomes None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def is_flat(board: object) -> bool:
    return isinstance(board, list) and not any(isinstance(item, list) for item in board)


def as_rows(board: Any) -> Any:  # noqa: ANN401
    """Cuts a flat list into rows, if it makes a square."""
    if is_flat(board) and board and (side := math.isqrt(len(board))) ** 2 == len(board):
        return [board[first : first + side] for first in range(0, len(board), side)]
    return board
