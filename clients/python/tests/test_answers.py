"""Routes and moves left, from arrays and columns."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import ladders
import numpy as np
import pyarrow as pa
import pytest
from conftest import Serve
from ladders.v1 import solver_pb2 as pb
from ladders.v1 import solver_pb2_grpc as stubs
from test_arrays import fewest_moves, random_grids


def last_square_after(board: Any, rolls: list[int]) -> int:  # noqa: ANN401
    rows = [row[::-1] if index % 2 else row for index, row in enumerate(board[::-1].tolist())]
    cells, at = [cell for row in rows for cell in row], 1
    for roll in rolls:
        at = at + roll if cells[at + roll - 1] == -1 else cells[at + roll - 1]
    return at


def test_rolls_win_and_many_calls_keep_their_order(client: ladders.Client) -> None:
    few = random_grids(301, 7, 9)
    few[5, 0, 0] = 0
    boards = np.tile(few, (100, 1, 1))
    found = client.solve_grids(boards, routes=True, moves_left=True, on_bad="mark")
    assert found.rolls is not None and found.moves_left is not None and found.mean_moves is None
    assert found.rolls.shape == (30100, found.moves.max()) and found.moves_left.shape == (30100, 64)
    assert (found.moves_left[:, 1] == found.moves).all() and (found.moves_left[5] == -2).all()
    assert (found.rolls[301:] == found.rolls[:-301]).all()
    for board, moves, rolls in zip(few, found.moves, found.rolls.tolist(), strict=False):
        played = [roll for roll in rolls if roll]
        assert rolls[: len(played)] == played and len(played) == max(moves, 0)
        assert moves == ladders.BAD or moves == fewest_moves(board)
        assert moves < 0 or last_square_after(board, played) == 63


def test_each_answer_comes_only_when_asked_for(client: ladders.Client) -> None:
    found = client.solve_tracks([[[2, 8]]], 9, routes=True, means=True)
    assert found.rolls is not None and found.rolls.tolist() == [[6, 2]] and found.moves_left is None
    assert found.mean_moves == client.solve_tracks([[[2, 8]]], 9, means=True).mean_moves
    left = client.solve_tracks([[[2, 9]]], 9, moves_left=True).moves_left
    assert left is not None and left.tolist() == [[1, 1, 2, 1, 1, 1, 1, 1, 1, 0]]
    none = client.solve_grids(np.zeros((0, 2, 2), int), routes=True).rolls
    assert none is not None and none.shape == (0, 0)


def test_responses_fit_a_small_server(serve: Serve) -> None:
    server = serve("--max-bytes-in-flight", "8MiB", "--max-message-size", "1MiB")
    with ladders.Client(server.address) as client:
        left = client.solve_tracks(np.zeros((300, 1, 2), int), 30_000, moves_left=True).moves_left
    assert left is not None and (left[:, 0] == 5000).all()
    assert server.metric('ladders_calls_total{method="SolveArray",code="RESOURCE') == 0


def test_a_column_gives_lists_in_the_order_of_its_rows(client: ladders.Client) -> None:
    small, large = [[-1, -1], [-1, 3]], [[-1] * 3] * 3
    rows: list[Any] = [large, None, small, [[0]], large, [[-1.0, -1], [-1, 3]]]
    for column in rows, pa.array(rows), [*rows, "text"]:
        table = client.solve_column(column, routes=True, moves_left=True, means=True)[:6]
        assert table["rolls"].to_pylist() == [[6, 2], None, [3], None, [6, 2], [3]]
        assert table["moves_left"].to_pylist()[1:4] == [None, [1, 1, 1, 1, 0], None]
        assert table["mean_moves"].null_count == table["moves"].null_count == 2
    assert client.solve_column([small] * 2, routes=True)["rolls"].to_pylist() == [[3], [3]]
    assert client.solve_column([None], routes=True)["rolls"].to_pylist() == [None]
    assert client.solve_column([], moves_left=True).column_names == ["moves", "moves_left", "error"]


class OldSolver:
    """It answers 1 to one board, whatever else is asked."""

    def __getattr__(self, method: str) -> Any:  # noqa: ANN401
        array = pb.SolutionArray(moves=np.array([1], "<i4").tobytes())
        batch = pb.SolutionBatch(solutions=[pb.Solution(moves=1)])
        return lambda *_: array if method == "SolveArray" else batch


def test_an_older_server_is_called_too_old() -> None:
    server, board = grpc.server(ThreadPoolExecutor(1)), [[-1, -1], [-1, 3]]
    old: Any = OldSolver()
    stubs.add_SolverServicer_to_server(old, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with ladders.Client(f"127.0.0.1:{port}") as client:
            assert client.solve_grids([board]).tolist() == [1]
            with pytest.raises(ladders.CallError, match="too old"):
                client.solve_grids([board], routes=True)
            with pytest.raises(ladders.CallError, match="too old"):
                client.solve_column([board], moves_left=True)
            with pytest.raises(ladders.CallError, match="too old"):
                client.solve_messages([pb.Board(include_mean=True)])
    finally:
        server.stop(None)
