"""The plain way to solve JSON Lines of matrices: json.loads and a queue."""

import json
import sys
from collections import deque


def fewest_moves(rows: list[list[int]]) -> int:
    cells = [-1]
    for index, row in enumerate(reversed(rows)):
        cells.extend(reversed(row) if index % 2 else row)
    last = len(cells) - 1
    moves = [-1] * (last + 1)
    moves[1] = 0
    queue = deque([1])
    while queue:
        at = queue.popleft()
        for square in range(at + 1, min(at + 6, last) + 1):
            to = square if cells[square] == -1 else cells[square]
            if to == last:
                return moves[at] + 1
            if moves[to] == -1:
                moves[to] = moves[at] + 1
                queue.append(to)
    return -1


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as lines:
        for line in lines:
            print(fewest_moves(json.loads(line)))
