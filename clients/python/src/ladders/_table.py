"""Puts the answers to blocks of rows together as a table."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ladders._answers import Question
from ladders._arrays import ArrayJob
from ladders._rows import NO_LAYOUT

Places = NDArray[np.int64] | slice


def tabulate(
    rows: int,
    question: Question,
    blocks: list[tuple[Places, ArrayJob]],
    reasons: dict[int, str],
    nulls: Places | None,
) -> pa.Table:
    """Every row is in a block, has a reason, or is null."""
    types = {"moves": pa.int32()}
    types |= (
        {"mean_moves": pa.float64(), "standard_deviation": pa.float64()} if question.means else {}
    )
    types |= {"rolls": pa.large_list(pa.uint8())} if question.routes else {}
    types |= {"moves_left": pa.large_list(pa.int32())} if question.moves_left else {}
    schema = pa.schema(types)
    table = pa.concat_tables(
        [_answers(job, question, schema) for _, job in blocks] or [schema.empty_table()]
    )
    if len(blocks) == 1 and len(table) == rows and not blocks[0][1].reasons:
        return table.append_column("error", pa.nulls(rows, pa.string()))
    # Each good row gets the place of its answer, and each bad row the number of its reason.
    answers, numbers, texts, first = np.zeros(rows, np.int64), np.full(rows, -1), [NO_LAYOUT], 0
    every_row, explained = np.arange(rows), [(np.array([*reasons], np.int64), reasons)]
    for places, job in blocks:
        answers[places], first = np.arange(first, first + len(job.moves)), first + len(job.moves)
        explained.append((every_row[places][[*job.reasons]], job.reasons))
    for bad, why in explained:
        numbers[bad] = np.arange(len(texts), len(texts) + len(why))
        texts += why.values()
    if nulls is not None:
        numbers[nulls] = 0
    is_bad = numbers >= 0
    # Taking a reason for every row would reserve room for a long one in each.
    errors = pa.array(texts, pa.string()).take(numbers[is_bad])
    table = table.take(pa.array(answers, mask=is_bad))
    return table.append_column(
        "error", pc.replace_with_mask(pa.nulls(rows, pa.string()), is_bad, errors)
    )


def _answers(job: ArrayJob, question: Question, schema: pa.Schema) -> pa.Table:
    columns = [job.moves, *(job.figures or ())]
    if question.routes:
        parts = [job.rolls[part][0] for part in sorted(job.rolls, key=lambda part: part.start)]
        columns.append(_lists(np.concatenate([np.empty(0, np.uint8), *parts]), job.moves.clip(0)))
    if job.moves_left is not None:
        columns.append(_lists(job.moves_left, np.full(len(job.moves), job.moves_left.shape[1])))
    return pa.table(columns, schema=schema)


def _lists(values: NDArray[Any], lengths: NDArray[Any]) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return pa.LargeListArray.from_arrays(offsets, values.reshape(-1))
