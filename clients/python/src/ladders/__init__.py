"""Solves arrays of Snakes and Ladders boards, in this process or on ladders servers.

with ladders.Client.local() as client:  # or ladders.Client("127.0.0.1:50051")
    moves = client.solve_grids(boards)               # [n, rows, columns] -> int32 [n]
    moves = client.solve_tracks(jumps, squares=100)  # [n, jumps, 2]

`ladders.v1` has the generated messages and stub.
"""

from ladders._answers import BAD, Answers, Means, Rules
from ladders._async import AsyncClient
from ladders._client import Client
from ladders._errors import BadBoardsError, CallError, ClosedError, Error

__all__ = [
    "BAD",
    "Answers",
    "AsyncClient",
    "BadBoardsError",
    "CallError",
    "Client",
    "ClosedError",
    "Error",
    "Means",
    "Rules",
]
