"""Finds each board's shape and first bad cell in an Arrow column, from its offsets and buffers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ladders._rows import bad_cell

# Cells are looked through this many at a time, so that no scratch array is large.
_STEP = 1 << 20

IRREGULAR = -1
"""The kind of a row that must be looked at by itself, such as one with uneven rows."""
NULL = -2
_EXPLAINED = -3


class Survey(NamedTuple):
    """Rows of one kind get one treatment. A good board's kind is `rows << 32 | columns`."""

    kinds: NDArray[np.int64]
    cells: NDArray[Any]
    starts: NDArray[Any]
    # Why each row that lacks a whole number in some cell is bad.
    reasons: dict[int, str]


def is_list(kind: pa.DataType) -> bool:
    return "list" in str(kind).partition("<")[0]


def holds_boards(kind: pa.DataType) -> bool:
    """Whether it is a list, or a struct as the schema's `Grid` is."""
    if not pa.types.is_struct(kind):
        return is_list(kind)
    names = {field.name for field in kind}
    return {"cells"} <= names <= {"cells", "columns"} and is_list(kind.field("cells").type)


def survey(boards: pa.Array) -> Survey:
    columns = None
    if pa.types.is_struct(boards.type):
        fields = dict(zip([field.name for field in boards.type], boards.flatten(), strict=True))
        boards = fields["cells"]
        if "columns" in fields:
            given = fields["columns"].cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            columns = np.nan_to_num(given)
    offsets, cells = _open(boards)
    heights = np.diff(offsets).astype(np.int64)
    if is_list(cells.type):
        rows, (inner, cells) = cells, _open(cells)
        kinds = _nested_kinds(offsets, heights, np.diff(inner))
        for nulls in _nulls(rows):
            kinds[_owners(offsets, nulls)] = IRREGULAR
        offsets = inner[offsets]
    else:
        kinds = _flat_kinds(heights, columns)
    if columns is not None:
        kinds[(columns != 0) & (columns != kinds & 0xFFFF_FFFF)] = IRREGULAR
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        dtype = np.dtype(cells.type.to_pandas_dtype())
        values = np.frombuffer(cells.buffers()[1] or b"", dtype)[cells.offset :][: len(cells)]
    else:
        values, kinds[:] = np.empty(0), IRREGULAR
    for nulls in _nulls(boards):
        kinds[nulls] = NULL
    return Survey(kinds, values, offsets[:-1], _explain_missing(kinds, offsets, cells, values))


def _flat_kinds(lengths: NDArray[np.int64], columns: NDArray[Any] | None) -> NDArray[np.int64]:
    heights = widths = np.sqrt(lengths).astype(np.int64)
    if columns is not None:
        widths = np.where(columns > 0, columns.clip(1, 1 << 31).astype(np.int64), widths)
        heights = np.where(columns > 0, lengths // widths.clip(1), heights)
    return np.where(
        (heights * widths == lengths) & (lengths > 0), heights << 32 | widths, IRREGULAR
    )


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


def _explain_missing(
    kinds: NDArray[np.int64], offsets: NDArray[Any], cells: pa.Array, values: NDArray[Any]
) -> dict[int, str]:
    reasons = dict[int, str]()
    for are_null, flaws in (True, _nulls(cells)), (False, _not_whole(values)):
        for places in flaws:
            rows, firsts = np.unique(_owners(offsets, places), return_index=True)
            is_new = kinds[rows] >= 0
            rows, places = rows[is_new], places[firsts][is_new]
            found = rows, kinds[rows], places - offsets[rows], values[places]
            for row, kind, place, value in zip(*(each.tolist() for each in found), strict=True):
                height, width = divmod(kind, 1 << 32)
                reasons[row] = bad_cell(place, width, height * width, None if are_null else value)
            kinds[rows] = _EXPLAINED
    return reasons
