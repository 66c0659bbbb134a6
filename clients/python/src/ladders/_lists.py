"""Finds each board's shape and first bad cell in an Arrow column, from its offsets and buffers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from google.protobuf.struct_pb2 import NULL_VALUE, ListValue, Value
from numpy.typing import NDArray

# Cells are looked through this many at a time, so that no scratch array is large.
_STEP = 1 << 20

IRREGULAR = -1
"""The kind of a row that must be looked at by itself, such as one with uneven rows."""
_NULL = -2
# Below this, the kind numbers an example in which one cell is missing.
_FIRST_EXAMPLE = -3


@dataclass(frozen=True)
class Survey:
    """Rows of one kind get one treatment. A good board's kind is `rows << 32 | columns`."""

    kinds: NDArray[np.int64]
    cells: NDArray[Any]
    starts: NDArray[Any]
    # The good kind, the place of the missing cell, and whether that is NaN and not null.
    examples: NDArray[np.int64]

    def shape(self, row: int) -> tuple[int, int]:
        return divmod(int(self.kinds[row]), 1 << 32)

    def example(self, row: int) -> ListValue | None:
        """A board that is bad for the same reason as every row of this row's kind."""
        if self.kinds[row] == _NULL:
            return None
        kind, place, is_nan = self.examples[_FIRST_EXAMPLE - self.kinds[row]].tolist()
        height, width = divmod(kind, 1 << 32)
        plain = Value(list_value=ListValue(values=[Value(number_value=-1)] * width))
        board = ListValue(values=[plain] * height)
        missing = Value(number_value=np.nan) if is_nan else Value(null_value=NULL_VALUE)
        board.values[place // width].list_value.values[place % width].CopyFrom(missing)
        return board


def is_list(kind: pa.DataType) -> bool:
    return "list" in str(kind).partition("<")[0]


def survey(boards: pa.Array) -> Survey:
    offsets, cells = _open(boards)
    heights = np.diff(offsets).astype(np.int64)
    if is_list(cells.type):
        rows, (inner, cells) = cells, _open(cells)
        kinds = _nested_kinds(offsets, heights, np.diff(inner))
        for nulls in _nulls(rows):
            kinds[_owners(offsets, nulls)] = IRREGULAR
        offsets = inner[offsets]
    else:
        sides = np.sqrt(heights).astype(np.int64)
        kinds = np.where((sides * sides == heights) & (sides > 0), sides << 32 | sides, IRREGULAR)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        dtype = np.dtype(cells.type.to_pandas_dtype())
        values = np.frombuffer(cells.buffers()[1] or b"", dtype)[cells.offset :][: len(cells)]
    else:
        values, kinds[:] = np.empty(0), IRREGULAR
    for nulls in _nulls(boards):
        kinds[nulls] = _NULL
    return Survey(kinds, values, offsets[:-1], _mark_missing(kinds, offsets, cells, values))


def _open(lists: pa.Array) -> tuple[NDArray[Any], pa.Array]:
    """Where each list starts, and all their items. `flatten` would copy those around a null."""
    if pa.types.is_fixed_size_list(lists.type):
        size = lists.type.list_size
        items = lists.values.slice(lists.offset * size, len(lists) * size)
        return np.arange(len(lists) + 1) * size, items
    if "view" in str(lists.type).partition("<")[0]:
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        return np.concatenate([[0], np.cumsum(lengths)]), lists.flatten()
    offsets = lists.offsets.to_numpy() if len(lists) else np.zeros(1, np.int32)
    items = lists.values.slice(offsets[0], offsets[-1] - offsets[0])
    return (offsets - offsets[0] if offsets[0] else offsets), items


def _nested_kinds(
    offsets: NDArray[Any], heights: NDArray[np.int64], lengths: NDArray[Any]
) -> NDArray[np.int64]:
    if not len(lengths):
        return np.full(len(heights), IRREGULAR)
    widths = lengths.take(offsets[:-1], mode="clip")
    kinds = np.where((heights > 0) & (widths > 0), heights << 32 | widths, IRREGULAR)
    # A row may differ in length from the one before it only if it starts a board.
    differs = np.zeros(len(lengths) + 1, bool)
    np.not_equal(lengths[1:], lengths[:-1], differs[1:-1])
    differs[offsets] = False
    kinds[_owners(offsets, np.flatnonzero(differs))] = IRREGULAR
    return kinds


def _owners(offsets: NDArray[Any], items: NDArray[Any]) -> NDArray[np.intp]:
    return np.searchsorted(offsets, items.astype(offsets.dtype), side="right") - 1


def _nulls(items: pa.Array) -> Iterator[NDArray[np.intp]]:
    for first in range(0, len(items) if items.null_count else 0, _STEP):
        if (some := items.slice(first, _STEP)).null_count:
            bits = np.frombuffer(some.is_null().buffers()[1], np.uint8)
            used = np.flatnonzero(bits != 0)
            found = np.flatnonzero(np.unpackbits(bits[used], bitorder="little").view(bool))
            places = 8 * used[found // 8] + found % 8
            yield first + places[places < len(some)]


def _not_whole(values: NDArray[Any]) -> Iterator[NDArray[np.intp]]:
    """pandas turns integers into floats wherever a column has a gap."""
    for first in range(0, len(values) if values.dtype.kind == "f" else 0, _STEP):
        some = values[first : first + _STEP]
        with np.errstate(invalid="ignore"):
            places = np.flatnonzero(some.astype(np.int32) != some)
        yield first + places


def _mark_missing(
    kinds: NDArray[np.int64], offsets: NDArray[Any], cells: pa.Array, values: NDArray[Any]
) -> NDArray[np.int64]:
    """Boards of one shape that first lack the same cell share a kind. Returns the examples."""
    examples = dict[tuple[int, ...], int]()
    for is_nan, flaws in enumerate([_nulls(cells), _not_whole(values)]):
        for places in flaws:
            rows, firsts = np.unique(_owners(offsets, places), return_index=True)
            is_new = kinds[rows] >= 0
            rows, places = rows[is_new], places[firsts][is_new]
            keys = zip(kinds[rows].tolist(), (places - offsets[rows]).tolist(), strict=True)
            numbers = [examples.setdefault((*key, is_nan), len(examples)) for key in keys]
            kinds[rows] = _FIRST_EXAMPLE - np.array(numbers, np.int64)
            if is_nan:
                kinds[rows[~np.isnan(values[places])]] = IRREGULAR
    return np.array(list(examples), np.int64)
