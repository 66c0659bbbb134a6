"""Whatever holds the boards, the answers are those of a naive search."""

import pickle
import tracemalloc
from pathlib import Path
from typing import Any

import grpc
import ladders
import numpy as np
import pytest
from ladders.v1 import solver_pb2 as pb
from numpy.typing import NDArray


def fewest_moves(board: NDArray[Any]) -> int:
    rows = [row[::-1] if index % 2 else row for index, row in enumerate(board[::-1].tolist())]
    cells = [cell for row in rows for cell in row]
    seen, level, moves = {1}, {1}, 0
    while level and len(cells) not in level:
        landed = {to for at in level for to in range(at + 1, min(at + 6, len(cells)) + 1)}
        level = {to if cells[to - 1] == -1 else cells[to - 1] for to in landed} - seen
        seen, moves = seen | level, moves + 1
    return moves if level else -1


def random_grids(count: int, rows: int, columns: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(1)
    targets = rng.integers(1, rows * columns + 1, (count, rows, columns))
    return np.where(rng.random(targets.shape) < 0.2, targets, -1)


def test_any_integer_array_or_list(client: ladders.Client, tmp_path: Path) -> None:
    boards = random_grids(300, 9, 13)
    expected = [fewest_moves(board) for board in boards]
    np.save(tmp_path / "boards.npy", boards)
    forms: list[Any] = [boards.astype(dtype) for dtype in ("i1", "<i2", ">i2", "i4", ">i8")]
    forms += [np.asfortranarray(boards), np.repeat(boards, 2, axis=2)[:, :, ::2]]
    forms += [np.load(tmp_path / "boards.npy", mmap_mode="r"), boards.tolist(), list(boards)]
    for form in forms:
        moves = client.solve_grids(form)
        assert moves.dtype == np.int32 and moves.tolist() == expected
    assert client.solve_grids(boards[::-1]).tolist() == expected[::-1]
    assert client.solve_grids([]).shape == client.solve_grids(boards[:0]).shape == (0,)


def test_many_calls_come_back_in_order_in_bounded_memory(client: ladders.Client) -> None:
    few = random_grids(1001, 20, 20)
    # Without copying: 3.2 GB of 64-bit cells.
    boards = np.broadcast_to(few[0], (1_000_000, 20, 20))
    reports: list[tuple[int, int]] = []
    tracemalloc.start()
    moves = client.solve_grids(boards, progress=lambda *report: reports.append(report))
    assert tracemalloc.get_traced_memory()[1] < 150e6
    tracemalloc.stop()
    assert (moves == fewest_moves(few[0])).all()
    assert len(reports) > 100 and reports == sorted(reports) and reports[-1] == (10**6, 10**6)
    expected = [fewest_moves(board) for board in few] * 50
    assert client.solve_grids(np.tile(few, (50, 1, 1))).tolist() == expected


def test_tracks_rules_and_means(client: ladders.Client) -> None:
    tracks = [[[2, 99]], [], [[0, 0], [3, 50], [50, 99]]]
    assert client.solve_tracks(tracks, squares=100).tolist() == [2, 17, 10]
    chained = ladders.Rules(chain_jumps=True)
    assert client.solve_tracks(tracks, squares=100, rules=chained).tolist() == [2, 17, 2]
    assert client.solve_tracks(np.zeros((2, 0, 2), int), squares=9).tolist() == [2, 2]
    assert client.solve_tracks(np.array([[[2, 200]]], np.uint8), squares=200).tolist() == [1]

    coin = ladders.Rules(die_sides=2, overshoot="win")
    found = client.solve_tracks([[], [[3, 1]], [[4, 1]]], 3, rules=coin, means=True, on_bad="mark")
    np.testing.assert_equal(found, ([1, -1, -2], [1.5, np.inf, np.nan], [0.5, np.inf, np.nan]))


def test_narrowing_loses_nothing(client: ladders.Client) -> None:
    for value, dtype in [(258, "i2"), (2**32 + 2, "i8"), (255, "u1"), (2**64 - 1, "u8")]:
        boards = np.array([[[2, 2], [2, value]], [[2, 2], [2, 4]]], dtype)
        assert client.solve_grids(boards, on_bad="mark").tolist() == [ladders.BAD, 1]


def test_bad_boards_raise_once_and_name_the_first(client: ladders.Client) -> None:
    boards = np.full((300_000, 2, 2), -1)
    boards[150_000::7, 0, 1] = 0
    with pytest.raises(ladders.BadBoardsError) as raised:
        client.solve_grids(boards)
    error = pickle.loads(pickle.dumps(raised.value))
    assert "21429 of 300000" in str(error) and "boards[150000]: row 1, column 2: 0" in str(error)
    assert list(error.reasons) == list(range(150_000, 150_700, 7))
    assert error.moves[149_999:150_001].tolist() == [1, -2]


@pytest.mark.parametrize(
    ("boards", "message"),
    [
        (np.full((3, 2, 2), -1.0), r"boards\[0\] holds float64"),
        (np.full((2, 2), -1), r"must be \[n, rows, columns\]"),
        ([[-1, -1], [-1, 3]], "nested as"),
        ([[[-1, -1]], [[-1]]], r"boards\[1\] has the shape \[1, 1\]"),
        ([[[-1], [-1]], [[-1], [-1, 2]]], r"boards\[1\] has rows of different lengths"),
        ([[[-1, None]]], "holds object"),
        (np.ma.masked_equal([[[-1, 0]]], 0), "masked"),
        ([[[-1, 2]], np.ma.masked_equal([[-1, 2]], 2)], r"boards\[1\] has masked"),
        ([[np.ma.masked_equal([-1, 2], 2)]], r"boards\[0\] has masked"),
    ],
)
def test_what_is_not_boards_says_why(
    client: ladders.Client, boards: list[Any], message: str
) -> None:
    with pytest.raises((TypeError, ValueError), match=message):
        client.solve_grids(boards)


def test_a_fault_of_the_whole_array(client: ladders.Client) -> None:
    with pytest.raises(ladders.CallError, match="101 sides") as raised:
        client.solve_grids([[[-1]]], rules=ladders.Rules(die_sides=101))
    assert raised.value.code == grpc.StatusCode.INVALID_ARGUMENT


def test_messages(client: ladders.Client) -> None:
    boards = [pb.Board(track=pb.Track(squares=n), include_route=True) for n in range(1, 2500)]
    lengths = [len(solution.route) for solution in client.solve_messages(boards)]
    assert lengths == [(n + 4) // 6 for n in range(1, 2500)]


def test_analysis(client: ladders.Client) -> None:
    by_track = client.analyze_track([(2, 3), (0, 0)], squares=4, players=2)
    assert by_track == client.analyze_grid(np.array([[-1, -1], [-1, 3]]), players=2)
    assert by_track.statistics.mean_moves == pytest.approx(6)
    assert list(by_track.race.win_probabilities) == pytest.approx([6 / 11, 5 / 11])
    with pytest.raises(ValueError, match="masked"):
        client.analyze_grid(np.ma.masked_equal([[-1, -1], [-1, 3]], 3))
    assert client.analyze_track([], squares=9, dice=2).traps == [8]
    with pytest.raises(ladders.CallError, match="one for each side"):
        client.analyze_track([], squares=9, side_weights=[1, 2])
