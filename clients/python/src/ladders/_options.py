"""The keyword arguments of the clients' methods, for type checkers."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Required, TypedDict

import grpc

from ladders._answers import Rules
from ladders._session import Progress


class Connection(TypedDict, total=False):
    tls: bool | grpc.ChannelCredentials
    timeout: float | None
    retry_for: float
    token: str | None
    options: Mapping[str, Any] | Iterable[tuple[str, Any]]


class _ForArray(TypedDict, total=False):
    rules: Rules
    on_bad: Literal["raise", "mark"]
    progress: Progress


class ForMoves(_ForArray, total=False):
    means: Literal[False]


class ForMeans(_ForArray):
    means: Literal[True]


class ForRoutes(_ForArray, total=False):
    routes: Required[Literal[True]]
    means: bool
    moves_left: bool


class ForLeft(_ForArray, total=False):
    moves_left: Required[Literal[True]]
    means: bool


class ForColumn(TypedDict, total=False):
    rules: Rules | None
    means: bool
    routes: bool
    moves_left: bool
    progress: Progress | None


class ForParquet(ForColumn, total=False):
    column: str | None
    ignore_unknown_fields: bool


class ForGame(TypedDict, total=False):
    rules: Rules
    players: int
    dice: int
    side_weights: Iterable[float]
    highest_throws_again: bool
