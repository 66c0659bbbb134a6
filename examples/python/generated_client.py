"""What any generated client needs: an array, then a stream. Usage: generated_client.py HOST:PORT"""

import struct
import sys

import grpc
from ladders.v1 import solver_pb2 as pb
from ladders.v1.solver_pb2_grpc import SolverStub

with grpc.insecure_channel(sys.argv[1]) as channel:
    solver = SolverStub(channel)

    # Three boards of 2 by 2: a good one, a bad one, and one that cannot be won.
    cells = [-1, -1, -1, 3, -1, 0, -1, 3, 1, -1, -1, -1]
    shape, values = pb.GridShape(rows=2, columns=2), struct.pack(f"<{len(cells)}h", *cells)
    reply = solver.SolveArray(pb.BoardArray(grid=shape, value_bytes=2, values=values), timeout=30)
    print("array:", ",".join(str(moves) for (moves,) in struct.iter_unpack("<i", reply.moves)))

    # grpcio takes a board only when flow control has room, so any length runs in constant memory.
    boards = (pb.Board(track=pb.Track(squares=squares)) for squares in range(1, 10_001))
    moves = [solution.moves for solution in solver.SolveStream(boards)]
    print(f"stream: {len(moves)} boards, {sum(moves)} moves")
