"""A right solution that prints, recurses deeply, and uses what LeetCode imports for it."""

# ruff: noqa: F821
print("loaded", pow(2, 10, 7), bisect.bisect_left([1], 1), Counter("a"))


def depth(levels: int) -> int:
    return depth(levels - 1) if levels else 0


class Solution:
    def snakesAndLadders(self, board: List[List[int]]) -> int:
        print("solving", depth(2000))
        cells = [-1]
        for index, row in enumerate(reversed(board)):
            cells += row[::-1] if index % 2 else row
        moves, queue = [sys.maxsize] * len(cells), deque([1])
        moves[1] = 0
        while queue:
            at = queue.popleft()
            for landed in range(at + 1, min(at + 7, len(cells))):
                to = landed if cells[landed] == -1 else cells[landed]
                if moves[to] == sys.maxsize:
                    moves[to] = moves[at] + 1
                    queue.append(to)
        return -1 if moves[-1] == sys.maxsize else moves[-1]
