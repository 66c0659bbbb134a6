"""Sorts the rows of a column into blocks of boards of one shape, without copying the column."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from google.protobuf.struct_pb2 import ListValue
from numpy.typing import NDArray

from ladders import _lists, _values

# Smaller chunks are joined, since each block waits for its last answer before the next begins.
_LEAST_ROWS = 16_384
# Python objects are converted this many rows at a time, so an odd row slows only its neighbours.
_OBJECT_ROWS = 512

Places = NDArray[np.int64] | slice


@dataclass(frozen=True)
class Grids:
    """Boards of one shape that lie anywhere among a column's cells. Indexing gathers some."""

    cells: NDArray[Any]
    starts: NDArray[Any]
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: slice) -> NDArray[Any]:
        starts, size = self.starts[which], math.prod(self.shape)
        if starts[-1] - starts[0] == size * (len(starts) - 1):
            cells = self.cells[starts[0] : starts[-1] + size]
        else:
            cells = np.lib.stride_tricks.sliding_window_view(self.cells, size)[starts]
        whole = cells.astype(np.int32) if cells.dtype.kind == "f" else cells
        return whole.reshape(-1, *self.shape)


class Examples(NamedTuple):
    """Each board is bad for the same reason as all the rows at its places."""

    places: list[Places]
    boards: list[ListValue | None]


class Block(NamedTuple):
    """A list holds rows that are not grids of integers. Examples have places of their own."""

    places: Places
    boards: Grids | Examples | list[Any]


def blocks(column: Any) -> Iterator[Block]:  # noqa: ANN401
    first = 0
    for chunk in _joined(_chunks(column)):
        yield from (_of_objects if isinstance(chunk, list) else _of_arrow)(chunk, first)
        first += len(chunk)


def check(column: object) -> None:
    is_series = type(column).__name__ == "Series"
    if not (is_series or isinstance(column, pa.Array | pa.ChunkedArray | np.ndarray | list)):
        raise _values.wrong_container(column, "the column", "an Arrow, pandas or Polars column")


def _chunks(column: Any) -> Iterator[pa.Array | list[Any]]:  # noqa: ANN401
    is_arrow = isinstance(column, pa.Array | pa.ChunkedArray)
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not is_arrow and isinstance(getattr(column, "dtype", None), np.dtype | None):
        rows = _values.by_position(column)
        for first in range(0, len(rows), _OBJECT_ROWS):
            yield _to_arrow(list(rows[first : first + _OBJECT_ROWS]))
        return
    elif not is_arrow:
        column = pa.array(column)
    if not (_lists.is_list(column.type) or pa.types.is_null(column.type) or len(column) == 0):
        raise TypeError(f"the column holds {column.type}; each row must be a list of cells or rows")
    yield from getattr(column, "chunks", [column])


def _to_arrow(rows: list[Any]) -> pa.Array | list[Any]:
    """Gives the list if no Arrow list type holds the rows, or if Arrow would ignore a mask."""
    if all(isinstance(row, str | bytes | int) for row in rows):
        kind = "string" if isinstance(rows[0], str) else type(rows[0]).__name__
        raise TypeError(f"the column holds {kind}; each row must be a list of cells or rows")
    if not any(isinstance(row, np.ma.MaskedArray | set) for row in rows):
        with suppress(pa.ArrowException, OverflowError):
            converted = pa.array(rows, from_pandas=True)
            return converted if _lists.is_list(converted.type) else rows
    return rows


def _joined(chunks: Iterator[pa.Array | list[Any]]) -> Iterator[pa.Array | list[Any]]:
    for kind, alike in groupby(filter(len, chunks), lambda chunk: getattr(chunk, "type", None)):
        waiting, rows, size = list[Any](), 0, 0
        for chunk in alike:
            if kind is None:
                yield chunk
                continue
            waiting.append(chunk)
            rows, size = rows + len(chunk), size + waiting[-1].nbytes
            if rows >= _LEAST_ROWS or size >= 16 << 20:
                yield pa.concat_arrays(waiting) if len(waiting) > 1 else chunk
                waiting, rows, size = [], 0, 0
        if waiting:
            yield pa.concat_arrays(waiting)


def _of_arrow(boards: pa.Array, first: int) -> Iterator[Block]:
    everywhere = slice(first, first + len(boards))
    if not _lists.is_list(boards.type):
        yield Block(everywhere, Examples([everywhere], [None]))
        return
    found, examples = _lists.survey(boards), Examples([], [])
    for group in _groups(found.kinds):
        one = 0 if isinstance(group, slice) else int(group[0])
        places: Places = everywhere if isinstance(group, slice) else first + group
        if found.kinds[one] == _lists.IRREGULAR:
            rows = np.arange(len(boards))[group]
            for some in np.split(rows, range(_OBJECT_ROWS, len(rows), _OBJECT_ROWS)):
                yield Block(first + some, [boards[row].as_py() for row in some.tolist()])
        elif found.kinds[one] < 0:
            examples.places.append(places)
            examples.boards.append(found.example(one))
        else:
            yield Block(places, Grids(found.cells, found.starts[group], found.shape(one)))
        if len(examples.boards) == _OBJECT_ROWS:
            yield Block(everywhere, examples)
            examples = Examples([], [])
    if examples.boards:
        yield Block(everywhere, examples)


def _groups(keys: NDArray[np.int64]) -> list[Places]:
    if keys.min() == keys.max():
        return [slice(None)]
    encoded = pa.array(keys).dictionary_encode()
    # NumPy sorts narrow integers in linear time.
    codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    return [*np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])]


def _of_objects(rows: list[Any], first: int) -> Iterator[Block]:
    grids, odd = {}, []
    for index, row in enumerate(rows):
        if not (type(row) is np.ndarray and row.ndim == 2 and row.dtype.kind == "i"):
            rows[index] = row = _plain(row)
        try:
            grid = np.asarray(as_rows(row))
        except ValueError:
            grid = np.empty(0)
        if grid.ndim == 2 and grid.size and grid.dtype.kind == "i":
            grids[first + index] = grid
        else:
            odd.append(index)
    yield from (Block(*alike) for alike in by_shape(grids))
    if odd:
        yield Block(first + np.array(odd), [_plain(rows[index]) for index in odd])


def by_shape(grids: dict[int, NDArray[Any]]) -> Iterator[tuple[Places, Grids]]:
    """Each grid comes under the number of its row."""
    places = defaultdict[tuple[int, ...], list[int]](list)
    for row, grid in grids.items():
        places[grid.shape].append(row)
    for (height, width), alike in places.items():
        cells = np.stack([grids[row] for row in alike]).reshape(-1)
        starts = np.arange(0, len(cells), height * width)
        yield np.array(alike), Grids(cells, starts, (height, width))


def _plain(value: Any) -> Any:  # noqa: ANN401
    """As Python's own lists and numbers. A masked value becomes None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return value
    return [item if type(item) is int else _plain(item) for item in value]


def is_flat(board: object) -> bool:
    return isinstance(board, list) and not any(isinstance(item, list) for item in board)


def as_rows(board: Any) -> Any:  # noqa: ANN401
    """Cuts a flat list into rows, if it makes a square."""
    if is_flat(board) and board and (side := math.isqrt(len(board))) ** 2 == len(board):
        return [board[first : first + side] for first in range(0, len(board), side)]
    return board
