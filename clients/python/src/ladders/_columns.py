"""From a column of boards to a table of answers, a piece at a time and without copying it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ladders import _lists, _rows, _values
from ladders._answers import Question
from ladders._arrays import ArrayJob
from ladders._replicas import Code
from ladders._session import Session
from ladders._table import Places, tabulate

# Smaller chunks are joined, and larger ones are cut.
_LEAST_ROWS, _MOST_ROWS, _MOST_JOINED_BYTES = 16_384, 131_072, 16 << 20
# Python objects are converted this many rows at a time, so an odd row slows only its neighbours.
_OBJECT_ROWS = 2048
_PIECES_A_WORKER = 8
_WANTED = "each row must be a list of cells or rows, or a struct of cells and columns"


async def solve(session: Session, column: Any, options: dict[str, Any]) -> pa.Table:  # noqa: ANN401
    is_series = type(column).__name__ == "Series"
    if not (is_series or isinstance(column, pa.Array | pa.ChunkedArray | np.ndarray | list)):
        raise _values.wrong_container(column, "the column", "an Arrow, pandas or Polars column")
    session.progress, session.total = options.pop("progress", None), len(column)
    return await answer(session, column, Question(**options))


async def answer(session: Session, column: Any, question: Question) -> pa.Table:  # noqa: ANN401
    solver, tables = session.solver, [tabulate(0, question, [], {}, None)]
    waiting = (_Piece(rows, question, solver.is_local) for rows in _pieces(column))
    while pieces := list(islice(waiting, _PIECES_A_WORKER * solver.workers)):
        work = sum(piece.work for piece in pieces)
        await session.share([piece.sort for piece in pieces], work)
        await solver.run(session, [job for piece in pieces for _, job in piece.blocks])
        await session.share([piece.finish for piece in pieces], work)
        tables += [piece.table for piece in pieces]
    return pa.concat_tables(tables[1:] or tables)


def _pieces(column: Any) -> Iterator[pa.ChunkedArray | list[Any]]:  # noqa: ANN401
    is_arrow = isinstance(column, pa.Array | pa.ChunkedArray)
    if hasattr(column, "to_arrow"):
        column = column.to_arrow()
    elif not is_arrow and isinstance(getattr(column, "dtype", None), np.dtype | None):
        rows = column.to_numpy() if hasattr(column, "iloc") else column
        if len(rows) and all(isinstance(row, str | bytes | int) for row in rows):
            kind = "string" if isinstance(rows[0], str) else type(rows[0]).__name__
            raise TypeError(f"the column holds {kind}; {_WANTED}")
        yield from (list(rows[at : at + _OBJECT_ROWS]) for at in range(0, len(rows), _OBJECT_ROWS))
        return
    elif not is_arrow:
        column = pa.array(column)
    if not (_lists.holds_boards(column.type) or pa.types.is_null(column.type) or not len(column)):
        raise TypeError(f"the column holds {column.type}; {_WANTED}")
    joined, rows, size = list[pa.Array](), 0, 0
    for chunk in getattr(column, "chunks", [column]):
        for first in range(0, len(chunk), _MOST_ROWS):
            joined.append(chunk.slice(first, _MOST_ROWS))
            rows, size = rows + len(joined[-1]), size + joined[-1].nbytes
            if rows >= _LEAST_ROWS or size >= _MOST_JOINED_BYTES:
                yield pa.chunked_array(joined)
                joined, rows, size = [], 0, 0
    if joined:
        yield pa.chunked_array(joined)


@dataclass(frozen=True)
class _Grids:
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


class _Piece:
    """Consecutive rows, which one worker sorts into blocks of boards of one shape."""

    def __init__(
        self, rows: pa.ChunkedArray | list[Any], question: Question, is_local: bool
    ) -> None:
        self._rows, self._question, self._is_local = rows, question, is_local
        # The size of a Python object is not known until it is read.
        self.work = math.inf if isinstance(rows, list) else 100 * len(rows) + rows.nbytes
        self.blocks, self._reasons = list[tuple[Places, ArrayJob]](), dict[int, str]()
        self._nulls: Places | None = None
        self.table: pa.Table = None

    def sort(self) -> int:
        """Returns the count of rows that are no boards, and so are done."""
        rows = self._rows
        if not isinstance(rows, list):
            rows = rows.chunk(0) if rows.num_chunks == 1 else pa.concat_arrays(rows.chunks)
        elif _suits_arrow(rows):
            with suppress(pa.ArrowException, OverflowError):
                converted = pa.array(rows, from_pandas=True)
                rows = converted if _lists.holds_boards(converted.type) else rows
        if isinstance(rows, list):
            self._sort_objects(enumerate(rows))
        elif pa.types.is_null(rows.type):
            self._nulls = slice(None)
        else:
            self._sort_arrow(rows)
        return len(rows) - sum(len(job.moves) for _, job in self.blocks)

    def finish(self) -> None:
        found = self.blocks, self._reasons, self._nulls
        self.table = tabulate(len(self._rows), self._question, *found)

    def _sort_arrow(self, boards: pa.Array) -> None:
        kinds, cells, starts, self._reasons = _lists.survey(boards)
        for places in _groups(kinds):
            kind = int(kinds[places][0])
            if kind == _lists.IRREGULAR:
                odd = np.arange(len(boards))[places].tolist()
                self._sort_objects((row, boards[row].as_py()) for row in odd)
            elif kind == _lists.NULL:
                self._nulls = places
            elif kind > 0:
                shape = divmod(kind, 1 << 32)
                self._add(places, _Grids(cells, starts[places], shape), shape)

    def _sort_objects(self, rows: Iterator[tuple[int, Any]]) -> None:
        alike = defaultdict[Any, dict[int, _values.Integers]](dict)
        for number, row in rows:
            is_grid = type(row) is np.ndarray and row.ndim == 2 and row.dtype.kind == "i"
            found = row if is_grid and row.size else _rows.read(row)
            if isinstance(found, str):
                self._reasons[number] = found
            else:
                alike[found.shape][number] = found
        for shape, grids in alike.items():
            self._add(np.array([*grids]), np.stack([*grids.values()]), shape)

    def _add(self, places: Places, grids: _values.Sliceable, shape: tuple[int, int]) -> None:
        job = ArrayJob(grids, shape, None, self._question, self._is_local)
        # A shape may be past a limit, or too small for the rules. Other rows may still be good.
        job.marks, job.explains_all = (Code.RESOURCE_EXHAUSTED, Code.INVALID_ARGUMENT), True
        self.blocks.append((places, job))


def _suits_arrow(rows: list[Any]) -> bool:
    """Arrow would read under a mask, and would put a set in some order."""
    cells = [row.get("cells") if type(row) is dict else row for row in rows]
    return set not in set(map(type, cells)) and not _values.has_masks(cells)


def _groups(keys: NDArray[np.int64]) -> list[Places]:
    if keys.min() == keys.max():
        return [slice(None)]
    encoded = pa.array(keys).dictionary_encode()
    # NumPy sorts narrow integers in linear time.
    codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    return [*np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])]
