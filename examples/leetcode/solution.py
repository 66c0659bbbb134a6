"""A solution that is nearly right: one set holds the squares landed on and those jumped to."""

from collections import deque


class Solution:
    def snakesAndLadders(self, board: list[list[int]]) -> int:
        cells = [-1]
        for index, row in enumerate(reversed(board)):
            cells += row[::-1] if index % 2 else row
        last = len(cells) - 1
        seen, queue = {1}, deque([(1, 0)])
        while queue:
            at, moves = queue.popleft()
            if at == last:
                return moves
            for landed in range(at + 1, min(at + 6, last) + 1):
                to = landed if cells[landed] == -1 else cells[landed]
                if landed not in seen:
                    seen |= {landed, to}
                    queue.append((to, moves + 1))
        return -1
