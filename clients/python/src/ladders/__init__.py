"""Solves arrays of Snakes and Ladders boards on a ladders server.

with ladders.Client("127.0.0.1:50051") as client:
    moves = client.solve_grids(boards)               # [n, rows, columns] -> int32 [n]
    moves = client.solve_tracks(jumps, squares=100)  # [n, jumps, 2]

`ladders.v1` has the generated messages and stub.
"""

from ladders._client import BAD, Client, Means, Rules
from ladders._errors import BadBoardsError, CallError, Error

__all__ = ["BAD", "BadBoardsError", "CallError", "Client", "Error", "Means", "Rules"]
