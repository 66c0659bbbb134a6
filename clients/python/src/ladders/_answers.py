"""What is asked about an array of boards, and what comes back."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ladders.v1 import solver_pb2 as pb

BAD = -2
"""The moves of a bad board. Those of a board that cannot be won are -1."""

Moves = NDArray[np.int32]

_OVERSHOOTS = ("stay", "win", "bounce")
_RuleFields = tuple[int, bool, int, bool]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How a board is played. The default is LeetCode 909."""

    die_sides: int = 6
    start_off_board: bool = False
    overshoot: Literal["stay", "win", "bounce"] = "stay"
    chain_jumps: bool = False

    def _fields(self) -> _RuleFields:
        """The values of the schema's `Rules`, in order."""
        if self.overshoot not in _OVERSHOOTS:
            raise ValueError(f"overshoot is {self.overshoot!r}; use one of {_OVERSHOOTS}")
        if not 1 <= self.die_sides < 1 << 32:
            raise ValueError(f"a die cannot have {self.die_sides} sides; use 1 to 100")
        overshoot = pb.Rules.OVERSHOOT_STAY + _OVERSHOOTS.index(self.overshoot)
        return self.die_sides, bool(self.start_off_board), overshoot, bool(self.chain_jumps)


_USUAL_RULES = Rules()._fields()


class Question:
    """What is asked about every board."""

    def __init__(
        self,
        rules: Rules | None = None,
        means: bool = False,
        routes: bool = False,
        moves_left: bool = False,
    ) -> None:
        self.rules = rules._fields() if rules else _USUAL_RULES
        self.means, self.routes, self.moves_left = bool(means), bool(routes), bool(moves_left)

    def rules_message(self) -> pb.Rules:
        names = "die_sides", "start_off_board", "overshoot", "chain_jumps"
        fields: dict[str, Any] = dict(zip(names, self.rules, strict=True))
        return pb.Rules(**fields)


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
