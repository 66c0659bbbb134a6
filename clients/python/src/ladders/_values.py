"""From the caller's boards to the bytes of a `BoardArray`, a slice at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Boards = Integers | Sequence[Any]

CALL_BYTES = 2 << 20
"""A few calls of this size fill a long link."""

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
    if type(boards) is np.ndarray:
        return boards
    check_container(boards, "the first argument")
    if np.ma.is_masked(boards):
        raise ValueError("the array has masked values; fill them first")
    column: Any = boards
    return column.to_numpy() if hasattr(column, "iloc") else boards


def is_block(boards: object) -> TypeGuard[Integers]:
    return isinstance(boards, np.ndarray) and boards.dtype != object


def has_masks(boards: Boards) -> bool:
    """NumPy and Arrow read the hidden values of a masked board or row that is inside a list."""
    nested = (each for each in boards if isinstance(each, list | tuple) or _holds_objects(each))
    level = [*boards, *chain.from_iterable(nested)]
    has_any = any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, level)))
    return has_any and any(map(np.ma.is_masked, level))


def _holds_objects(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0


def board_shape(boards: Boards, track_squares: int | None) -> tuple[int, int]:
    """The first board's shape. Tracks in a list may differ in length, and are padded."""
    are_tracks = track_squares is not None
    if track_squares is not None and not 0 <= track_squares < 1 << 32:
        raise ValueError(f"a track cannot have {track_squares} squares")
    if is_block(boards):
        shape = boards.shape[1:]
    else:
        first = boards[0] if len(boards) else [[0]]
        shape = (*lengths([first]), 2) if are_tracks else (*lengths([first]), *lengths(first[:1]))
    if len(shape) != 2 or (shape[1] != 2 if are_tracks else 0 in shape):
        wanted = "[n, jumps, 2]" if are_tracks else "[n, rows, columns]"
        raise ValueError(f"each board has the shape {list(shape)}; the whole must be {wanted}")
    return (shape[0] or 1, shape[1])


def lengths(boards: Any, first: int = 0) -> Iterator[int]:  # noqa: ANN401
    """Checks that each board is a container, on the way."""
    for index, board in enumerate(boards, first):
        if isinstance(board, int | np.number):
            raise ValueError("the boards must be nested as [n, rows, columns] or [n, jumps, 2]")
        if not isinstance(board, list | np.ndarray):
            check_container(board, f"boards[{index}]")
        yield len(board)


def cut(sizes: Iterable[int], most_boards: int) -> Iterator[range]:
    """Parts that fit a call even if every board is padded to the largest in its part."""
    first = end = largest = 0
    for end, size in enumerate(sizes, 1):
        largest = max(largest, size)
        if end - first > 1 and (end - first > most_boards or (end - first) * largest > CALL_BYTES):
            yield range(first, end - 1)
            first, largest = end - 1, size
    if first < end:
        yield range(first, end)


def take(boards: Sliceable, part: range, shape: tuple[int, int], *, are_tracks: bool) -> Integers:
    """Those boards as one array, a view if possible. Tracks are padded to their longest."""
    values = sliced = boards[part.start : part.stop]
    if not is_block(sliced):
        sliced = list(sliced)
        longest = max(1, *lengths(sliced, part.start))
        shape, values = (longest, 2) if are_tracks else shape, np.empty(0)
        with suppress(ValueError, np.ma.MaskError):
            values = values if has_masks(sliced) else np.asarray(sliced)
    if values.shape[1:] == shape and values.dtype.kind in "iu":
        return np.asarray(values)
    values = np.zeros((len(part), *shape), np.int64)
    for index, board, place in zip(part, sliced, values, strict=True):
        if has_masks(board):
            raise ValueError(f"boards[{index}] has masked values; fill them first")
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
        low, high = int(values.min(initial=0)), int(values.max(initial=0))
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
