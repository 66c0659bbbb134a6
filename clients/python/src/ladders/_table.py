"""Puts the answers to a column's blocks of rows together as a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ladders._answers import BAD, Collector
from ladders._shapes import Places
from ladders.v1 import solver_pb2 as pb


class Table:
    def __init__(self, rows: int, question: pb.BoardArray) -> None:
        self._figures: dict[str, NDArray[Any]] = {"moves": np.full(rows, BAD, np.int32)}
        if question.include_mean:
            self._figures |= {"mean_moves": np.zeros(rows), "standard_deviation": np.zeros(rows)}
        # Each list column is kept as blocks of lists, in the order that they came.
        self._lists = dict[str, list[pa.Array]]()
        if question.include_route:
            self._lists["rolls"] = [pa.array([], pa.large_list(pa.uint8()))]
        if question.include_moves_left:
            self._lists["moves_left"] = [pa.array([], pa.large_list(pa.int32()))]
        self._list_numbers, self._listed = np.zeros(rows if self._lists else 0, np.int64), 0
        # Each bad row has the number of its reason, since many rows may share one.
        self._reasons, self._reason_numbers = list[str](), np.full(rows, -1, np.int32)

    def add_answers(self, places: Places, found: Collector) -> None:
        for name, column in self._figures.items():
            column[places] = getattr(found.means, name)
        if "rolls" in self._lists:
            self._lists["rolls"].append(_lists(found.joined_rolls(), found.moves.clip(0)))
        if "moves_left" in self._lists:
            boards, length = found.moves_left.shape
            self._lists["moves_left"].append(_lists(found.moves_left, np.full(boards, length)))
        if self._lists:
            first, self._listed = self._listed, self._listed + len(found.moves)
            self._list_numbers[places] = np.arange(first, self._listed)

    def add_reasons(self, places: Places | list[int], reasons: Iterable[str]) -> None:
        """There is a reason for each place, or one for all."""
        first = len(self._reasons)
        self._reasons += reasons
        self._reason_numbers[places] = np.arange(first, len(self._reasons))

    def finish(self) -> pa.Table:
        is_bad, errors = None, pa.nulls(len(self._reason_numbers), pa.string())
        if self._reasons:
            is_bad = self._reason_numbers >= 0
            # Taking a reason for every row would reserve room for a long one in each.
            reasons = pa.array(self._reasons, pa.string()).take(self._reason_numbers[is_bad])
            errors = pc.replace_with_mask(errors, is_bad, reasons)
        columns = {name: pa.array(column, mask=is_bad) for name, column in self._figures.items()}
        is_in_order = is_bad is None and (np.diff(self._list_numbers) == 1).all()
        for name, blocks in self._lists.items():
            columns[name] = pa.chunked_array(blocks)
            if not is_in_order:
                columns[name] = columns[name].take(pa.array(self._list_numbers, mask=is_bad))
        return pa.table(columns | {"error": errors})


def _lists(values: NDArray[Any], lengths: NDArray[Any]) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return pa.LargeListArray.from_arrays(offsets, values.reshape(-1))
