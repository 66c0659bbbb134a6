"""From a column of boards to a table of answers."""

from collections.abc import Callable
from typing import Any

import grpc
import numpy as np
import pyarrow as pa

from ladders import _shapes
from ladders._arrays import BAD, REASONS, Means, Session
from ladders._errors import CallError, Error
from ladders.v1 import solver_pb2 as pb


def solve(
    session: Session,
    column: Any,  # noqa: ANN401
    rules: pb.Rules,
    means: bool,
    progress: Callable[[int, int], object] | None,
) -> pa.Table:
    _shapes.check(column)
    total, done = len(column), 0
    found = _all_bad(total, means)
    # Each bad row has the number of its reason, since many rows may share one.
    reasons, numbers = list[str](), np.full(total, -1, np.int32)

    def advance(boards: int) -> None:
        nonlocal done
        done += boards
        if progress and boards:
            progress(done, total)

    for places, boards in _shapes.blocks(column):
        rows: Any = range(total)[places] if isinstance(places, slice) else places
        if isinstance(boards, list):
            answers, why = _solve_odd(session, boards, rules, means)
            advance(len(rows))
        else:
            answers, why = _solve_grids(session, boards, rules, means, advance)
        for whole, part in zip(found[: 3 if means else 1], answers, strict=False):
            whole[places] = part
        explained = places if len(boards) < len(rows) else [rows[index] for index in why]
        numbers[explained] = np.arange(len(reasons), len(reasons) + len(why))
        reasons += why.values()

    if done != total:
        raise Error(f"{done} of the column's {total} rows were answered; this is a bug")
    is_bad, errors = None, pa.nulls(total, pa.string())
    if reasons:
        is_bad = numbers >= 0
        errors = pa.array(reasons, pa.string()).take(pa.array(numbers, mask=~is_bad))
    names = Means._fields if means else ["moves"]
    columns = {name: pa.array(getattr(found, name), mask=is_bad) for name in names}
    return pa.table(columns | {"error": errors})


def _all_bad(count: int, means: bool = True) -> Means:
    figures = count if means else 0
    return Means(np.full(count, BAD, np.int32), np.full(figures, np.nan), np.full(figures, np.nan))


def _solve_grids(
    session: Session,
    grids: _shapes.Grids,
    rules: pb.Rules,
    means: bool,
    advance: Callable[[int], object],
) -> tuple[Means, dict[int, str]]:
    shape = pb.GridShape(rows=grids.shape[0], columns=grids.shape[1])
    array, count = pb.BoardArray(grid=shape, rules=rules, include_mean=means), len(grids)
    try:
        found, reasons = session.solve_array(
            grids, array, marks_oversized=True, advance=advance, most_reasons=count
        )
    except CallError as error:
        # The shape is past a limit, or too small for the rules. Other rows may still be good.
        if error.code != grpc.StatusCode.INVALID_ARGUMENT:
            raise
        advance(count)
        return _all_bad(count), dict.fromkeys(range(count), error.message)
    unexplained = [at for at in np.flatnonzero(found.moves == BAD).tolist() if at not in reasons]
    if unexplained:
        bad = _shapes.Grids(grids.cells, grids.starts[unexplained], grids.shape)
        _, more = session.solve_array(
            bad, array, marks_oversized=True, most_reasons=count, call_boards=REASONS
        )
        reasons.update((unexplained[index], reason) for index, reason in more.items())
    return found, reasons


def _solve_odd(
    session: Session, boards: list[Any], rules: pb.Rules, means: bool
) -> tuple[Means, dict[int, str]]:
    """Whole messages can carry nulls, text and uneven rows, and their answers say what is wrong."""
    found, reasons = _all_bad(len(boards)), {}
    messages = [pb.Board(rules=rules, include_statistics=means) for _ in boards]
    for message, board in zip(messages, map(_shapes.as_rows, boards), strict=True):
        if _shapes.is_flat(board):
            # Its length is not a square number, so its cells do not matter.
            message.grid.MergeFrom(pb.Grid(cells=[-1] * len(board)))
        elif isinstance(board, list):
            message.matrix.extend(_as_json(board))
    for index, solution in enumerate(session.solve_messages(messages)):
        if solution.HasField("error"):
            reasons[index] = solution.error.message
            continue
        found.moves[index], figures = solution.moves, solution.statistics
        has_mean = figures.HasField("mean_moves")
        has_deviation = figures.HasField("standard_deviation")
        found.mean_moves[index] = figures.mean_moves if has_mean else np.inf
        found.standard_deviation[index] = figures.standard_deviation if has_deviation else np.inf
    return found, reasons


def _as_json(value: Any, depth: int = 0) -> Any:  # noqa: ANN401
    """A matrix takes only what JSON does. Anything else is as bad a cell as a string is."""
    if isinstance(value, list):
        return [_as_json(item, depth + 1) for item in value] if depth < 2 else []
    is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 1e300)
    return value if value is None or is_number else ""
