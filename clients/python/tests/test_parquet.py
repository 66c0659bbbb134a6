"""`solve_parquet` and `python -m ladders`."""

import asyncio
import json
import os
import pty
import subprocess
import sys
from pathlib import Path
from typing import Any

import ladders
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Serve, run_python
from test_arrays import fewest_moves, random_grids

BOARD = [[-1, -1], [-1, 3]]


def write(folder: Path, **columns: list[Any]) -> Path:
    pq.write_table(pa.table(columns), folder / "boards.parquet")
    return folder / "boards.parquet"


def command(*arguments: str | Path) -> tuple[int, str]:
    words = [sys.executable, "-m", "ladders", *map(str, arguments)]
    ran = subprocess.run(words, capture_output=True, text=True, timeout=120)
    return ran.returncode, ran.stderr


def test_in_place_it_keeps_columns_types_metadata_and_mode(
    client: ladders.Client, tmp_path: Path
) -> None:
    frame = pd.DataFrame(
        {
            "board": [BOARD, None, [[0]]],
            "kind": pd.Categorical(["a", "b", "a"]),
            "made": pd.to_datetime([1, 2, 3], utc=True),
            "count": pd.array([1, None, 3], "UInt8"),
        },
        index=pd.Index(["x", "y", "z"], name="key"),
    )
    table, path = pa.Table.from_pandas(frame), tmp_path / "boards.parquet"
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | {b"by": b"us"}), path)
    path.chmod(0o640)
    before = pq.read_table(path)
    assert client.solve_parquet(path, path) == 2
    after = pq.read_table(path)
    assert after.select(before.column_names).equals(before, check_metadata=True)
    assert after["moves"].to_pylist() == [1, None, None] and after["error"].null_count == 1
    assert pd.read_parquet(path).index.equals(frame.index)
    assert path.stat().st_mode & 0o777 == 0o640 and list(tmp_path.iterdir()) == [path]


def test_what_frames_make_of_our_json_lines(client: ladders.Client, tmp_path: Path) -> None:
    grids = [grid for shape in [(4, 9), (6, 6), (9, 4)] for grid in random_grids(20, *shape)]
    records = [{"grid": {"cells": g.ravel().tolist(), "columns": g.shape[1]}} for g in grids]
    lines, source, target = (tmp_path / name for name in ("lines", "source", "target"))
    lines.write_text("".join(json.dumps(record) + "\n" for record in records))
    for save in (
        pl.read_ndjson(lines).write_parquet,
        pl.read_ndjson(lines).unnest("grid").write_parquet,
        pd.read_json(lines, lines=True).to_parquet,
        pd.json_normalize(records).to_parquet,
    ):
        save(source)
        assert client.solve_parquet(source, target) == 0
        assert pq.read_table(target)["moves"].to_pylist() == [fewest_moves(g) for g in grids]


def test_it_takes_the_options_of_a_column(client: ladders.Client, tmp_path: Path) -> None:
    boards, reports = [[-1] * 9, [-1] * 4] * 40_000, list[tuple[int, int]]()
    source, target = write(tmp_path, one=[[0]] * 80_000, other=boards), tmp_path / "target"
    options: Any = {
        "rules": ladders.Rules(die_sides=2),
        "means": True,
        "routes": True,
        "moves_left": True,
    }
    client.solve_parquet(
        source, target, column="other", progress=lambda *r: reports.append(r), **options
    )
    expected = client.solve_column(pa.array(boards), **options)
    assert pq.read_table(target).select(expected.column_names).equals(expected)
    assert reports == sorted(reports) and reports[-1] == (80_000, 80_000)


@pytest.mark.parametrize(
    ("columns", "complaint"),
    [
        ({"board": [BOARD], "Moves": [1]}, "already has a column named 'Moves'"),
        ({"board": [BOARD], "die_sides": [2]}, "'die_sides' is named like a rule"),
        ({"board": [BOARD], "rules": [{"dieSides": 2}]}, "'rules' is named like a rule"),
        ({"one": [BOARD], "other": [BOARD]}, r"column=.*\['one', 'other'\]"),
        ({"id": ["a"]}, "no column holds boards"),
    ],
)
def test_a_doubt_writes_nothing(tmp_path: Path, columns: dict[str, Any], complaint: str) -> None:
    source = write(tmp_path, **columns)
    with pytest.raises(ValueError, match=complaint):
        ladders.Client.local().solve_parquet(source, tmp_path / "target")
    assert list(tmp_path.iterdir()) == [source]


def test_a_run_that_is_stopped_leaves_the_target_as_it_was(
    client: ladders.Client, tmp_path: Path
) -> None:
    def stop_late(done: int, total: int) -> None:
        if done > 100_000:
            raise LookupError

    path = write(tmp_path, board=[BOARD] * 200_000)
    before = path.read_bytes()
    with pytest.raises(LookupError):
        client.solve_parquet(path, path, progress=stop_late)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_an_empty_file_and_the_async_client(tmp_path: Path) -> None:
    path = write(tmp_path, board=[BOARD])
    pq.write_table(pq.read_table(path)[:0], path)
    assert asyncio.run(ladders.AsyncClient.local().solve_parquet(path, path)) == 0
    assert pq.read_table(path).column_names == ["board", "moves", "error"]


def test_memory_does_not_grow_with_a_row_group(tmp_path: Path) -> None:
    def peak(rows: int) -> int:
        cells = np.random.default_rng(1).integers(1, 101, rows * 100, np.int8)
        table = pa.table({"cells": pa.FixedSizeListArray.from_arrays(cells, 100)})
        pq.write_table(table, tmp_path / "source", row_group_size=rows)
        program = f"""
import ladders, pyarrow
ladders.Client.local().solve_parquet({str(tmp_path / "source")!r}, {str(tmp_path / "target")!r})
print(pyarrow.default_memory_pool().max_memory())
"""
        return int(run_python(program))

    assert peak(800_000) < 1.3 * peak(200_000)


def test_the_command_has_the_flags_and_exit_codes_of_solve(serve: Serve, tmp_path: Path) -> None:
    source, target = write(tmp_path, board=[[-1] * 9], die_sides=[2]), tmp_path / "target"
    code, said = command(source, target)
    assert code == 2 and "--ignore-unknown-fields" in said and not target.exists()
    for place in [], ["--server", f"http://{serve().address}"]:
        flags = ["--ignore-unknown-fields", "--die-sides", "2", "--route", *place]
        assert command(source, target, *flags) == (0, "")
        assert pq.read_table(target)["rolls"].to_pylist() == [[2, 2, 2, 2]]
    code, said = command(write(tmp_path, board=[BOARD, None]), target)
    assert code == 1 and "bad rows: 1" in said and len(pq.read_table(target)) == 2
    source.write_text("not Parquet")
    assert command(source, target)[0] == command(tmp_path / "missing", target)[0] == 2


def test_a_terminal_gets_a_progress_bar(tmp_path: Path) -> None:
    path, (screen, terminal) = write(tmp_path, board=[BOARD] * 2000), pty.openpty()
    subprocess.run([sys.executable, "-m", "ladders", path, path], stderr=terminal, check=True)
    assert b"#] 2,000 of 2,000 rows" in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
