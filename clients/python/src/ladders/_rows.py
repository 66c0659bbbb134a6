"""Reads one row of a column that is held as Python objects, or says why it is no board."""

import math
from typing import Any

import numpy as np

from ladders._values import Integers

NO_LAYOUT = "the board has no layout; set grid, track or matrix"
_KINDS = {type(None): "null", str: "a string", bool: "a boolean", dict: "an object", list: "a list"}


def read(row: Any) -> Integers | str:  # noqa: ANN401
    """The reasons are worded as the engine words them."""
    row, columns = _plain(row), 0
    if isinstance(row, dict):
        if unknown := set(row) - {"cells", "columns"}:
            return f"unknown field `{min(map(str, unknown))}`; a grid has cells and columns"
        row, columns = _plain(row.get("cells")), _plain(row.get("columns"))
        # pandas writes NaN for a missing number.
        columns = 0 if columns is None or columns != columns else columns
        if not _is_whole(columns) or columns < 0:
            return f"a grid cannot have {columns!r} columns; use a whole number, or 0 if square"
    if not isinstance(row, list):
        return NO_LAYOUT
    cells, width = row, int(columns) or math.isqrt(len(row))
    if any(isinstance(item, list) for item in row):
        for number, item in enumerate(row, 1):
            if not isinstance(item, list):
                advice = "a matrix is a list of rows, like [[-1,-1],[-1,3]]"
                return f"row {number} is {_KINDS.get(type(item), 'a number')}; {advice}"
            if len(item) != (width := int(columns) or len(row[0])):
                found = f"row {number} has {len(item)} cells but "
                wanted = f"columns is {width}" if columns else f"row 1 has {width}"
                return f"{found}{wanted}; all rows must be equally long"
        cells = [cell for item in row for cell in item]
    elif columns and len(row) % width:
        return f"{len(row)} cells do not fill rows of {width} columns; every row must be complete"
    elif not columns and width * width != len(row):
        return f"{len(row)} cells do not make a square grid; set columns for a rectangular one"
    if not cells:
        return "the board has no squares; it needs at least 1"
    for place, cell in enumerate(cells):
        if not ((type(cell) is int or _is_whole(cell)) and abs(cell) < 1 << 31):
            return bad_cell(place, width, len(cells), cell)
    return np.array(cells, np.int32).reshape(-1, width)


def bad_cell(place: int, width: int, squares: int, cell: Any) -> str:  # noqa: ANN401
    where = f"row {place // width + 1}, column {place % width + 1}"
    if _is_whole(cell):
        return f"{where}: {int(cell)} is not a square; use -1 for a plain cell, or 1 to {squares}"
    is_float = isinstance(cell, float)
    found = str(cell).replace("nan", "NaN") if is_float else _KINDS.get(type(cell), "a string")
    advice = "use -1 for a plain cell, or the square that its jump leads to"
    return f"{where}: {found} is not a whole number; {advice}"


def _is_whole(value: object) -> bool:
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def _plain(value: Any, depth: int = 0) -> Any:  # noqa: ANN401
    """As Python's own lists and numbers. A masked value becomes None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or depth == 2:
        return value
    return [item if type(item) is int else _plain(item, depth + 1) for item in value]
