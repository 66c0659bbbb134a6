"""A program written against the package's first release. It is added to, and never changed."""

import grpc
import ladders
import pytest
from conftest import Serve
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub

GRID = [[-1, -1], [-1, 3]]


def test_every_item_and_option(serve: Serve) -> None:
    address, reports = serve().address, list[tuple[int, int]]()
    rules = ladders.Rules(die_sides=6, start_off_board=False, overshoot="stay", chain_jumps=False)
    client = ladders.Client(addresses=[address], tls=False, timeout=60, retry_for=20)

    found = client.solve_grids(
        boards=[GRID],
        means=True,
        rules=rules,
        on_bad="raise",
        progress=lambda *r: reports.append(r),
    )
    assert isinstance(found, ladders.Means) and reports == [(1, 1)]
    assert found._fields == ("moves", "mean_moves", "standard_deviation")
    assert [figure[0] for figure in found] == pytest.approx([1, 6, 30**0.5])
    assert client.solve_tracks(jumps=[[[2, 9]]], squares=4, on_bad="mark")[0] == ladders.BAD == -2

    analysis = client.analyze_grid(
        board=GRID, rules=rules, players=2, dice=1, side_weights=[1] * 6, highest_throws_again=False
    )
    assert analysis == client.analyze_track(jumps=[(2, 3)], squares=4, players=2)
    board = pb.Board(track=pb.Track(squares=9))
    assert client.solve_messages(boards=[board]) == [pb.Solution(moves=2)]
    assert SolverStub(grpc.insecure_channel(address)).Solve(board).moves == 2

    with pytest.raises(ladders.BadBoardsError) as bad:
        client.solve_grids([[[0]]])
    assert isinstance(bad.value, ladders.Error) and isinstance(bad.value, ValueError)
    assert (bad.value.moves.tolist(), list(bad.value.reasons)) == ([-2], [0])
    with pytest.raises(ladders.CallError) as refused:
        client.analyze_grid([[0]])
    assert isinstance(refused.value, ladders.Error)
    assert refused.value.code == grpc.StatusCode.INVALID_ARGUMENT and refused.value.message
    client.close()
