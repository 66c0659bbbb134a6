"""From the caller's boards to the bytes of a `BoardArray`, a slice at a time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Boards = Integers | Sequence[Any]

_WIDTHS = [np.dtype(f"<i{width}") for width in (1, 2, 4, 8)]


class Sliceable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, which: slice, /) -> Any: ...  # noqa: ANN401


def wrong_container(value: object, name: str, wanted: str) -> TypeError:
    kind = type(value).__name__
    if hasattr(value, "columns"):
        advice = 'pass one column of the table, as in `table["board"]`'
        if name != "the column":
            advice += ", to solve_column; for one board, choose its columns and call `to_numpy()`"
    elif isinstance(value, dict):
        advice = f"pass {wanted}, such as `list(jumps.items())` for a map of jumps"
    elif name != "the column" and (hasattr(value, "to_arrow") or hasattr(value, "to_pylist")):
        advice = f"pass {wanted}, or give a column to solve_column"
    else:
        advice = f"pass {wanted}"
    return TypeError(f"{name} is a {kind}; {advice}")


def check_container(value: object, name: str) -> None:
    """A data frame gives its columns where an array gives its rows, and a set has no order."""
    is_array = hasattr(value, "ndim") and hasattr(value, "dtype") and not hasattr(value, "columns")
    if not (is_array or isinstance(value, list | tuple)):
        raise wrong_container(value, name, "an integer array or a nested list")


def by_position(boards: Boards) -> Boards:
    """A pandas column is indexed by its labels, which a filter leaves with gaps."""
    check_container(boards, "the first argument")
    column: Any = boards
    return column.to_numpy() if hasattr(column, "iloc") else boards


def is_block(boards: object) -> TypeGuard[Integers]:
    return isinstance(boards, np.ndarray) and boards.dtype != object


def _check_unmasked(board: object, name: str) -> None:
    """NumPy would read the hidden values of a masked array that is inside a list."""
    parts = board if isinstance(board, list | tuple) else [board]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked values; fill them first")


def board_shape(boards: Boards, *, are_tracks: bool) -> tuple[int, int]:
    """The shape of each board. Tracks in a list may differ in length, and are padded."""
    wanted = "[n, jumps, 2]" if are_tracks else "[n, rows, columns]"
    if isinstance(boards, np.ndarray):
        _check_unmasked(boards, "the array")
    if not is_block(boards):
        for index, board in enumerate(boards):
            if not isinstance(board, list | np.ndarray | int):
                check_container(board, f"boards[{index}]")
    try:
        if is_block(boards):
            shape = boards.shape[1:]
        elif are_tracks:
            shape = (max(map(len, boards), default=0), 2)
        else:
            shape = (len(boards[0]), len(boards[0][0])) if len(boards) else (1, 1)
    except (TypeError, IndexError):
        raise ValueError(f"the boards must be nested as {wanted}") from None
    if len(shape) != 2 or (shape[1] != 2 if are_tracks else 0 in shape):
        raise ValueError(f"each board has the shape {list(shape)}; the whole must be {wanted}")
    return (max(shape[0], 1), 2) if are_tracks else (shape[0], shape[1])


def take(boards: Sliceable, part: range, shape: tuple[int, int], *, are_tracks: bool) -> Integers:
    """Those boards as one array, a view if possible. Tracks are padded to their longest."""
    sliced = boards[part.start : part.stop]
    if not is_block(sliced):
        sliced = list(sliced)
        for index, board in zip(part, sliced, strict=True):
            _check_unmasked(board, f"boards[{index}]")
        if are_tracks:
            shape = (max(1, *map(len, sliced)), 2)
    try:
        values = np.asarray(sliced)
    except ValueError:
        values = np.empty(0)
    if values.shape[1:] == shape and values.dtype.kind in "iu":
        return values
    values = np.zeros((len(part), *shape), np.int64)
    for index, board, place in zip(part, sliced, values, strict=True):
        one = _integers([np.asarray(row).tolist() for row in board], f"boards[{index}]")
        if one.shape != ((len(one), 2) if are_tracks else shape) and (len(one) or not are_tracks):
            wanted = "[jumps, 2]" if are_tracks else f"{list(shape)}, as the first has"
            raise ValueError(f"boards[{index}] has the shape {list(one.shape)}; use {wanted}")
        place[: len(one)] = one.reshape(len(one), shape[1])
    return values


def _integers(rows: list[Any], name: str) -> Integers:
    try:
        values = np.asarray(rows)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if values.size and values.dtype.kind not in "iu":
        raise TypeError(f"{name} holds {values.dtype} values; use integers of up to 64 bits")
    return values


@lru_cache
def narrowest(low: int, high: int) -> np.dtype[Any]:
    fitting = (dtype for dtype in _WIDTHS if np.iinfo(dtype).min <= low)
    return next((dtype for dtype in fitting if high <= np.iinfo(dtype).max), _WIDTHS[-1])


def narrow(values: Integers, squares: int | None) -> Integers:
    """Signed, little-endian and contiguous. Given `squares`, also as small as loses nothing."""
    dtype = values.dtype.newbyteorder("<")
    if dtype.kind == "u" or (squares and dtype.itemsize > narrowest(-1, squares).itemsize):
        low, high = int(values.min()), int(values.max())
        dtype = narrowest(low, high)
        if high > np.iinfo(dtype).max:
            # Past any square, and it must not wrap round to -1.
            values = np.minimum(values, np.uint64(np.iinfo(dtype).max))
    return np.ascontiguousarray(values, dtype)


def bytes_field(number: int, values: Integers) -> list[bytes | memoryview]:
    """The field in pieces, because a message would copy the values twice more."""
    head, length = bytearray([number << 3 | 2]), values.nbytes
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return [bytes([*head, length]), values.reshape(-1).data]
