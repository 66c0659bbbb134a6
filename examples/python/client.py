"""Streams boards to a ladders server, then sends a batch. Usage: client.py HOST:PORT"""

import sys
from collections.abc import Iterator

import grpc
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub


def describe(solution: pb.Solution) -> str:
    # Beside an error, `moves` would read as 0.
    if solution.WhichOneof("outcome") == "error":
        code = pb.BoardError.Code.Name(solution.error.code)
        return f"{solution.id}: {code}: {solution.error.message}"
    return f"{solution.id}: {solution.moves}"


def tracks(count: int) -> Iterator[pb.Board]:
    for squares in range(1, count + 1):
        yield pb.Board(id=str(squares), track=pb.Track(squares=squares))


def main(address: str) -> None:
    with grpc.insecure_channel(address) as channel:
        solver = SolverStub(channel)

        # grpcio takes a board from the generator only when flow control has room for it,
        # so a stream of any length runs in constant memory.
        moves = [solution.moves for solution in solver.SolveStream(tracks(10_000))]
        print(f"stream: {len(moves)} boards, {sum(moves)} moves")

        # A batch costs Python far less per board. A bad board spoils only its own answer.
        boards = [
            pb.Board(id="good", grid=pb.Grid(cells=[-1, -1, -1, 3])),
            pb.Board(id="bad", grid=pb.Grid(cells=[-1, 0, -1, 3])),
            pb.Board(id="ladder", track=pb.Track(squares=99, jumps=[pb.Jump(source=9, target=99)])),
        ]
        for solution in solver.SolveBatch(pb.BoardBatch(boards=boards), timeout=30).solutions:
            print(describe(solution))


if __name__ == "__main__":
    main(sys.argv[1])
