"""Columns from Arrow, pandas and Polars."""

from typing import Any

import ladders
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from test_arrays import fewest_moves, random_grids

BAD_ROWS: list[tuple[Any, str]] = [
    (None, "no layout"),
    ([], "no squares"),
    ([[-1, 0], [-1, 3]], "row 1, column 2: 0 is not a square"),
    ([[-1, -1], [-1]], "row 2 has 1 cells"),
    ([[-1, -1], [None, 3]], "row 2, column 1: null"),
    ([[-1, -1], None], "row 2 is null"),
]


def mixed() -> tuple[list[Any], list[int | None], list[str | None]]:
    """Good boards of several shapes, with bad ones among them."""
    grids = [grid for shape in [(3, 3), (2, 5), (10, 10)] for grid in random_grids(40, *shape)]
    rows: list[Any] = [(grid.tolist(), fewest_moves(grid), None) for grid in grids]
    rows += [(board, None, reason) for board, reason in BAD_ROWS] * 3
    order = np.random.default_rng(1).permutation(len(rows))
    boards, moves, reasons = map(list, zip(*(rows[index] for index in order), strict=True))
    return boards, moves, reasons


def check(table: pa.Table, moves: list[int | None], reasons: list[str | None]) -> None:
    assert table.schema == pa.schema({"moves": pa.int32(), "error": pa.string()})
    assert table["moves"].to_pylist() == moves
    for found, reason in zip(table["error"].to_pylist(), reasons, strict=True):
        assert found is None if reason is None else reason in found


def test_every_kind_of_column(client: ladders.Client) -> None:
    boards, moves, reasons = mixed()
    arrow = pa.array(boards, pa.list_(pa.list_(pa.int8())))
    for column in [
        arrow,
        arrow.cast(pa.large_list(pa.large_list(pa.int64()))),
        arrow.cast(pa.list_(pa.list_(pa.float64()))),
        pa.chunked_array([arrow[:0], arrow[:7], arrow[7:90], arrow[90:], arrow[:0]]),
        pd.Series(boards, index=range(500, 500 - len(boards), -1)),
        pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type)),
        pl.Series(boards),
    ]:
        check(client.solve_column(column), moves, reasons)
    check(client.solve_column(arrow[13:77]), moves[13:77], reasons[13:77])
    check(client.solve_column(arrow[:0]), [], [])
    check(client.solve_column(pa.nulls(2)), [None] * 2, ["no layout"] * 2)
    with pytest.raises(TypeError, match="holds string"):
        client.solve_column(pa.array(["[[-1]]"]))


def test_flat_rows_and_fixed_sizes(client: ladders.Client) -> None:
    flat = [[-1] * 100, [-1, -1, -1], None, [-1, -1, -1, 3], [-1, None, -1, 3]]
    reasons = [None, "3 cells do not make a square", "no layout", None, "row 1, column 2: null"]
    check(client.solve_column(pa.array(flat)), [17, None, None, 1, None], reasons)
    grids = random_grids(50, 4, 6)
    moves: list[int | None] = [fewest_moves(grid) for grid in grids]
    check(client.solve_column(pl.Series(grids)[5:]), moves[5:], [None] * 45)


def test_objects_that_no_arrow_type_holds(client: ladders.Client) -> None:
    masked = np.ma.masked_equal([[-1, -1], [-1, 3]], 3)
    rows = [np.full((3, 3), -1), [-1] * 4, "text", [[-1, "x"]], masked, np.nan, [[-1, 2**70]]]
    reasons = [None, None, "no layout", "a string", "null", "no layout", "is not a square"]
    check(client.solve_column(pd.Series(rows)), [2, 1, *[None] * 5], reasons)
    hidden = pd.Series([np.ma.masked_equal([-1, -1, -1, 3], 3)])
    check(client.solve_column(hidden), [None], ["null"])


def test_every_bad_row_has_its_reason(client: ladders.Client) -> None:
    column = pa.array([[-1, 5 + index, -1, 3] for index in range(40_000)])
    table = client.solve_column(pa.chunked_array([column[:20_000], column[20_000:]]))
    check(table, [None] * 40_000, [f": {5 + index} is not" for index in range(40_000)])


def test_rules_means_and_progress(client: ladders.Client) -> None:
    reports, coin = list[tuple[int, int]](), ladders.Rules(die_sides=2, overshoot="bounce")
    column = pa.array([[[-1, -1, -1]], [[-1]], None, [[-1, -1, 1]]])
    table = client.solve_column(
        column, rules=coin, means=True, progress=lambda *r: reports.append(r)
    )
    assert table["moves"].to_pylist() == [1, None, None, -1]
    assert table["mean_moves"].to_pylist() == [2, None, None, np.inf]
    assert table["standard_deviation"][0].as_py() == pytest.approx(2**0.5)
    assert "could bounce" in table["error"][1].as_py() and reports[-1] == (4, 4)


def test_solve_grids_takes_a_filtered_pandas_column(client: ladders.Client) -> None:
    grids = random_grids(10, 5, 5)
    column = pd.Series(list(grids))
    assert client.solve_grids(column[3:]).tolist() == [fewest_moves(grid) for grid in grids[3:]]


def test_other_containers_are_refused_with_what_to_pass(client: ladders.Client) -> None:
    data = {"board": [[[-1, -1], [-1, 3]]] * 3}
    tables = [pa.table(data), pa.record_batch(data), pd.DataFrame(data), pl.DataFrame(data)]
    methods: list[Any] = [client.solve_column, client.solve_grids, client.analyze_grid]
    for method in methods:
        for table in tables:
            with pytest.raises(TypeError, match="one column of the table"):
                method(table)
        for other in [data, "text", {1}, iter(data["board"]), None]:
            with pytest.raises(TypeError, match="pass "):
                method(other)
    jumps = {"source": [3, 5], "target": [22, 8]}
    for track in [pl.DataFrame(jumps), pd.DataFrame(jumps), pa.table(jumps), {3: 22}]:
        with pytest.raises(TypeError, match=r"boards\[1\] is a"):
            client.solve_tracks([[], track], squares=30)


def test_rows_that_lack_a_cell_each_name_their_own(client: ladders.Client) -> None:
    cells = random_grids(300, 3, 4).astype(float)
    moves: list[int | None] = [fewest_moves(grid.astype(int)) for grid in cells]
    reasons: list[str | None] = [None] * 300
    for row in range(0, 300, 7):
        value, name = [(np.nan, "NaN"), (2.5, "2.5"), (1e12, "1000000000000")][row % 3]
        cells[row, row % 2, row % 4], moves[row] = value, None
        reasons[row] = f"row {row % 2 + 1}, column {row % 4 + 1}: {name}"
    check(client.solve_column(pa.array(cells.tolist())), moves, reasons)
    check(client.solve_column(pl.Series(cells)[9:]), moves[9:], reasons[9:])


@pytest.mark.parametrize("good", [1, 511, 512, 513, 2047, 2048, 2049])
def test_one_odd_row_fails_alone_wherever_it_stands(client: ladders.Client, good: int) -> None:
    for odd, reason in ("n/a", "no layout"), (7, "no layout"), ({1, 2}, "no layout"):
        rows: list[Any] = [[[-1, -1], [-1, 3]]] * good
        check(
            client.solve_column(pd.Series([*rows, odd])),
            [*[1] * good, None],
            [*[None] * good, reason],
        )
        check(client.solve_column([odd, *rows]), [None, *[1] * good], [reason, *[None] * good])


def test_a_masked_cell_is_never_read(client: ladders.Client) -> None:
    masked = np.ma.masked_equal([[-1, -1], [-1, 3]], 3)
    for board in masked, list(masked), [[-1, -1], [-1, np.ma.masked]], {"cells": masked.ravel()}:
        check(client.solve_column([board, [[-1]]]), [None, 0], ["null", None])
    for boards in masked[None], [masked], [list(masked)]:
        with pytest.raises(ValueError, match="masked"):
            client.solve_grids(boards)


def test_a_struct_of_cells_and_columns(client: ladders.Client) -> None:
    grid = random_grids(1, 4, 9)[0]
    rows = [
        {"cells": grid.ravel().tolist(), "columns": 9},
        {"cells": [-1] * 100, "columns": None},
        {"cells": [-1] * 10, "columns": 3},
        None,
    ]
    for column in rows, pa.array(rows), pd.Series(rows), pl.Series(rows):
        reasons = [None, None, "do not fill rows of 3", "no layout"]
        check(client.solve_column(column), [fewest_moves(grid), 17, None, None], reasons)
