"""Adds the answers to a Parquet file, a batch of rows at a time."""

import math
import os
import re
import secrets
import stat
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ladders import _columns, _lists
from ladders._answers import Question
from ladders._session import Session
from ladders._table import tabulate

_BOARD_NAMES = {"grid", "cells", "gridcells", "board", "matrix"}
_RULE_NAME = re.compile(r"rules|(rules)?(diesides|startoffboard|overshoot|chainjumps)")
_BATCH_BYTES, _MOST_BATCH_ROWS = 32 << 20, 65_536


async def solve(session: Session, source: Path, target: Path, options: dict[str, Any]) -> int:
    session.progress, column = options.pop("progress", None), options.pop("column", None)
    ignores_rules = options.pop("ignore_unknown_fields", False)
    question, bad = Question(**options), 0
    copy = _Copy(source, target, tabulate(0, question, [], {}, None).schema)
    try:
        await session.share([lambda: copy.open(column, ignores_rules)], math.inf)
        session.total = copy.rows
        while copy.batch is not None:
            copy.answers = await _columns.answer(session, copy.boards(), question)
            bad += copy.answers["moves"].null_count
            await session.share([copy.advance], math.inf)
    finally:
        copy.abandon()
    return bad


class _Copy:
    """The workers read and write it, under a lock so that it is never abandoned meanwhile."""

    def __init__(self, source: Path, target: Path, added: pa.Schema) -> None:
        self._source, self._target, self._added = source, target, added
        self._lock, self._files, self._is_abandoned = threading.Lock(), ExitStack(), False
        self.batch: pa.RecordBatch | None = None
        self.answers: pa.Table = None

    def open(self, column: str | None, ignores_rules: bool) -> None:
        with self._lock:
            if self._is_abandoned:
                return
            file = self._files.enter_context(_open(self._source))
            schema, metadata = file.schema_arrow, file.metadata
            _check_names(schema, self._added, ignores_rules)
            self._column, self.rows = _find_boards(schema, column), metadata.num_rows
            pairs = {**(metadata.metadata or {}), **(schema.metadata or {})}
            pairs.pop(b"ARROW:schema", None)
            self._schema = pa.schema([*schema, *self._added], pairs)
            groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
            codec = groups[0].column(0).compression if groups else "SNAPPY"
            writer = pq.ParquetWriter(
                self._files.enter_context(_replacing(self._target, self._source)),
                self._schema,
                compression="NONE" if codec == "UNCOMPRESSED" else codec,
                use_deprecated_int96_timestamps=any(
                    c.physical_type == "INT96" for c in file.schema
                ),
            )
            self._writer = self._files.enter_context(writer)
            rows = min([_MOST_BATCH_ROWS, *map(_rows_in_a_batch, groups)])
            self._batches = file.iter_batches(rows) if self.rows else iter(())
            self._read()

    def boards(self) -> pa.Array:
        """A list of cells has its count of columns beside it, if anywhere."""
        assert self.batch is not None
        cells, names = self.batch[self._column], self.batch.schema.names
        prefix = self._column.removesuffix("cells") if self._column.endswith("cells") else ""
        beside = [name for name in names if name.lower() == f"{prefix}columns".lower()]
        if beside and _lists.is_list(cells.type):
            return pa.StructArray.from_arrays([cells, self.batch[beside[0]]], ["cells", "columns"])
        return cells

    def advance(self) -> None:
        with self._lock:
            if self.batch is not None and not self._is_abandoned:
                columns = [*self.batch.columns, *self.answers.columns]
                self._writer.write_table(pa.table(columns, schema=self._schema))
                self._read()

    def _read(self) -> None:
        self.batch = next(self._batches, None)
        if self.batch is None:
            self._files.close()

    def abandon(self) -> None:
        """Removes the target's unfinished copy, if there still is one."""
        with self._lock, suppress(InterruptedError), self._files:
            self._is_abandoned = True
            raise InterruptedError


def _open(path: Path) -> pq.ParquetFile:
    # Spark's old timestamps would overflow in nanoseconds, which only Arrow's own files may need.
    is_arrows = b"ARROW:schema" in (pq.read_metadata(path).metadata or {})
    unit = "ns" if is_arrows else "us"
    # Without a buffer size, pyarrow would read each row group whole.
    return pq.ParquetFile(
        path, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=unit
    )


def _rows_in_a_batch(group: pq.RowGroupMetaData) -> int:
    values = sum(group.column(index).num_values for index in range(group.num_columns))
    size: int = group.total_byte_size + 8 * values
    return max(int(_BATCH_BYTES * group.num_rows / size), 1) if size else _MOST_BATCH_ROWS


def _simple(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _check_names(schema: pa.Schema, added: pa.Schema, ignores_rules: bool) -> None:
    for name in schema.names:
        if name.lower() in added.names:
            raise ValueError(f"the file already has a column named {name!r}; rename or drop it")
        if _RULE_NAME.fullmatch(_simple(name)) and not ignores_rules:
            raise ValueError(
                f"the column {name!r} is named like a rule, but all rows are played by the same"
                " rules; give those as options, and add --ignore-unknown-fields"
                " (ignore_unknown_fields=True) to copy the column without reading it"
            )


def _find_boards(schema: pa.Schema, given: str | None) -> str:
    able: list[str] = [field.name for field in schema if _lists.holds_boards(field.type)]
    named = [name for name in able if _simple(name) in _BOARD_NAMES]
    found = [name for name in able if name == given] if given is not None else named or able
    if len(found) == 1:
        return found[0]
    if not able:
        raise ValueError("no column holds boards, as lists or as a struct of cells and columns")
    raise ValueError(f"give --board-column (column=) the boards' column, one of {found or able}")


@contextmanager
def _replacing(target: Path, source: Path) -> Iterator[BinaryIO]:
    """A file that takes the target's place once it is whole.

    It gets the target's mode and owner. A new target is no more widely readable than the source.
    """
    target = Path(target).resolve()
    old = target.stat() if target.exists() else None
    if old and not stat.S_ISREG(old.st_mode):
        raise ValueError(f"{target} is not a regular file; name a file to write")
    mode = 0o600 if old else os.stat(source).st_mode & 0o666 | 0o600
    # A rename cannot cross file systems, so the unfinished file is beside the target.
    unfinished = target.with_name(f".ladders-{secrets.token_hex(8)}")
    try:
        with open(unfinished, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(OSError, AttributeError):
                os.chown(unfinished, old.st_uid, old.st_gid)
            unfinished.chmod(stat.S_IMODE(old.st_mode))
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
