"""What is asked about an array of boards, and what comes back."""

from dataclasses import dataclass
from typing import NamedTuple

import grpc
import numpy as np
from numpy.typing import NDArray

from ladders._errors import CallError, Error
from ladders.v1 import solver_pb2 as pb

BAD = -2
"""The moves of a bad board. Those of a board that cannot be won are -1."""


class Means(NamedTuple):
    """The last two are infinite where a game may never end, and NaN for a bad board."""

    moves: NDArray[np.int32]
    mean_moves: NDArray[np.float64]
    standard_deviation: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Answers:
    """A row for each board. Whatever was not asked for is None."""

    moves: NDArray[np.int32]
    rolls: NDArray[np.uint8] | None
    """`[n, longest]`: the rolls of a shortest game, padded with zeros."""
    moves_left: NDArray[np.int32] | None
    """`[n, squares + 1]`: the fewest moves from each square, and at 0 from off the board."""
    mean_moves: NDArray[np.float64] | None
    standard_deviation: NDArray[np.float64] | None


class Collector:
    """Gathers the answers to an array's parts, which come in any order."""

    def __init__(self, array: pb.BoardArray, boards: int, squares: int) -> None:
        self._array = array
        self.moves = np.empty(boards, np.int32)
        figures = boards if array.include_mean else 0
        self.means = Means(self.moves, np.empty(figures), np.empty(figures))
        self.moves_left = np.empty((boards, (squares + 1) * array.include_moves_left), np.int32)
        self._rolls = dict[int, bytes]()

    def add(self, part: range, solved: pb.SolutionArray) -> None:
        place, moves = slice(part.start, part.stop), np.frombuffer(solved.moves, "<i4")
        check_count(len(moves), part)
        self.moves[place] = moves
        self.means.mean_moves[place] = np.frombuffer(solved.mean_moves, "<f8")
        self.means.standard_deviation[place] = np.frombuffer(solved.standard_deviation, "<f8")
        if self._array.include_route:
            self._rolls[part.start] = rolls = solved.rolls
            if not rolls and moves.max() > 0:
                raise too_old("routes for an array")
        if self._array.include_moves_left:
            if not (moves_left := solved.moves_left):
                raise too_old("the moves left")
            self.moves_left[place] = np.frombuffer(moves_left, "<i4").reshape(len(part), -1)

    def add_bad(self, index: int) -> None:
        self.moves[index] = self.moves_left[index] = BAD
        if self._array.include_mean:
            self.means.mean_moves[index] = self.means.standard_deviation[index] = np.nan

    def joined_rolls(self) -> NDArray[np.uint8]:
        """Every board's rolls, one board after another."""
        return np.frombuffer(b"".join(self._rolls[at] for at in sorted(self._rolls)), np.uint8)

    def result(self) -> NDArray[np.int32] | Means | Answers:
        """The simplest type that holds what was asked for."""
        array, rolls = self._array, None
        if not (array.include_route or array.include_moves_left):
            return self.means if array.include_mean else self.moves
        if array.include_route:
            is_played = np.arange(self.moves.max(initial=0), dtype=np.int32) < self.moves[:, None]
            rolls = np.zeros(is_played.shape, np.uint8)
            rolls[is_played] = self.joined_rolls()
        moves_left = self.moves_left if array.include_moves_left else None
        mean, deviation = self.means[1:] if array.include_mean else (None, None)
        return Answers(self.moves, rolls, moves_left, mean, deviation)


def check_count(answers: int, part: range) -> None:
    if answers != len(part):
        raise Error(f"the server gave {answers} answers to {len(part)} boards")


def too_old(what: str) -> CallError:
    """A server ignores a question that it does not know, so its answer is simply missing."""
    message = f"the server is too old to give {what}; upgrade it to 0.2.0"
    return CallError(grpc.StatusCode.UNIMPLEMENTED, message)
