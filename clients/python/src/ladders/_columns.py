"""From a column of boards to a table of answers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import grpc
import numpy as np
import pyarrow as pa

from ladders import _shapes
from ladders._answers import BAD
from ladders._arrays import REASONS, Session
from ladders._errors import CallError, Error
from ladders._table import Table
from ladders.v1 import solver_pb2 as pb


def solve(
    session: Session,
    column: Any,  # noqa: ANN401
    question: pb.BoardArray,
    progress: Callable[[int, int], object] | None,
) -> pa.Table:
    _shapes.check(column)
    work = _Work(session, question, len(column), progress)
    for places, boards in _shapes.blocks(column):
        if isinstance(boards, _shapes.Examples):
            work.explain(boards)
        elif isinstance(boards, list):
            work.solve_odd(places, boards)
        else:
            work.solve_grids(places, boards)
    if work.done != len(column):
        raise Error(f"{work.done} of the column's {len(column)} rows were answered; this is a bug")
    return work.table.finish()


class _Work:
    def __init__(
        self,
        session: Session,
        question: pb.BoardArray,
        total: int,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        self._session, self._question = session, question
        self._total, self._progress = total, progress
        self.table, self.done = Table(total, question), 0

    def solve_grids(self, places: _shapes.Places, grids: _shapes.Grids) -> None:
        array = pb.BoardArray(grid=pb.GridShape(rows=grids.shape[0], columns=grids.shape[1]))
        array.MergeFrom(self._question)
        solve = partial(self._session.solve_array, marks_oversized=True, most_reasons=len(grids))
        try:
            found, reasons = solve(grids, array, advance=self._advance)
        except CallError as error:
            # The shape is past a limit, or too small for the rules. Other rows may still be good.
            if error.code != grpc.StatusCode.INVALID_ARGUMENT:
                raise
            self.table.add_reasons(places, [error.message])
            self._advance(len(grids))
            return
        unexplained = [
            at for at in np.flatnonzero(found.moves == BAD).tolist() if at not in reasons
        ]
        if unexplained:
            bad = _shapes.Grids(grids.cells, grids.starts[unexplained], grids.shape)
            _, more = solve(bad, array, call_boards=REASONS)
            reasons.update((unexplained[index], reason) for index, reason in more.items())
        rows = self._rows(places)
        self.table.add_answers(places, found)
        self.table.add_reasons([rows[index] for index in reasons], reasons.values())

    def explain(self, examples: _shapes.Examples) -> None:
        messages = [pb.Board(rules=self._question.rules, matrix=each) for each in examples.boards]
        solutions = self._session.solve_messages(messages)
        for places, solution in zip(examples.places, solutions, strict=True):
            self.table.add_reasons(places, [solution.error.message])
            self._advance(len(self._rows(places)))

    def solve_odd(self, places: _shapes.Places, boards: list[Any]) -> None:
        solutions, rows = self._solve_messages(boards), self._rows(places)
        bad = [index for index, solution in enumerate(solutions) if solution.HasField("error")]
        reasons = [solutions[index].error.message for index in bad]
        self.table.add_reasons([rows[index] for index in bad], reasons)
        # The others have whole numbers of some unusual type, and are grids after all.
        good = {
            int(rows[index]): np.array(_shapes.as_rows(boards[index]), np.int32)
            for index, solution in enumerate(solutions)
            if not solution.HasField("error")
        }
        self._advance(len(rows) - len(good))
        for block in _shapes.by_shape(good):
            self.solve_grids(*block)

    def _solve_messages(self, boards: list[Any]) -> list[pb.Solution]:
        """Messages can carry nulls, text and uneven rows, and their answers say what is wrong."""
        messages = [pb.Board(rules=self._question.rules) for _ in boards]
        for message, board in zip(messages, map(_shapes.as_rows, boards), strict=True):
            if _shapes.is_flat(board):
                # Its length is not a square number, so its cells do not matter.
                message.grid.MergeFrom(pb.Grid(cells=[-1] * len(board)))
            elif isinstance(board, list):
                message.matrix.extend(_as_json(board))
        return self._session.solve_messages(messages)

    def _rows(self, places: _shapes.Places) -> Any:  # noqa: ANN401
        return range(self._total)[places] if isinstance(places, slice) else places

    def _advance(self, boards: int) -> None:
        self.done += boards
        if self._progress and boards:
            self._progress(self.done, self._total)


def _as_json(value: Any, depth: int = 0) -> Any:  # noqa: ANN401
    """A matrix takes only what JSON does. Anything else is as bad a cell as a string is."""
    if isinstance(value, list):
        return [_as_json(item, depth + 1) for item in value] if depth < 2 else []
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e300)
    return value if value is None or is_number else ""
