"""One call of a client's method, and the work that it is made of.

Each method is written once, as a coroutine that waits only in `Session.wait`. For `Client` that
blocks, so the coroutine never pauses. For `AsyncClient` it waits on the event loop.
"""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from ladders._errors import CallError, ClosedError
from ladders._threads import WORKERS

if TYPE_CHECKING:
    import ladders_local

T = TypeVar("T")
Progress = Callable[[int, int], object]

SHORT_WORK = 500_000
"""Work is counted in rough nanoseconds. This much is done on the calling thread."""
# Waiting in short steps lets Ctrl-C through on every system.
_LONGEST_BLOCK = 0.05
_NO_TASK_IS_LEFT = object()


class Job(ABC):
    """Boards that are answered a part at a time, by calls of one RPC or by the engine."""

    method: str
    work: float

    @abstractmethod
    def parts(self) -> Iterator[range]: ...

    @abstractmethod
    def request(self, part: range) -> bytes: ...

    @abstractmethod
    def receive(self, part: range, response: bytes) -> Sequence[range]:
        """Returns the end of the part, in pieces, if that must be asked about again."""

    @abstractmethod
    def solve_locally(self, part: range, engine: "ladders_local.Job") -> None: ...

    def refuse(self, part: range, error: CallError) -> None:
        """Marks the part's boards as bad, or else raises."""
        raise error


class Solver(ABC):
    """A set of servers, or the engine in this process."""

    is_local: bool

    def __init__(self, workers: int, timeout: float | None) -> None:
        self.workers, self.timeout = workers, timeout
        self.is_closed, self.sessions = False, set["Session"]()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"sessions": set()}

    @abstractmethod
    async def run(self, session: "Session", jobs: Sequence[Job]) -> None:
        """Whatever ends this also stops its work."""

    def close(self) -> None:
        self.is_closed = True
        for session in self.sessions.copy():
            session.post(None)


class Session:
    def __init__(self, solver: Solver) -> None:
        self.solver, self.is_over = solver, False
        self.progress: Progress | None = None
        self.done = self.total = 0
        self._inbox = SimpleQueue[object]()
        self._end = math.inf if solver.timeout is None else time.monotonic() + solver.timeout

    def __enter__(self) -> None:
        self._check()
        self.solver.sessions.add(self)

    def __exit__(self, *_: object) -> None:
        self.is_over = True
        self.solver.sessions.discard(self)

    def block_on(self, method: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
        with self:
            try:
                method(self, *arguments).send(None)
            except StopIteration as end:
                result: T = end.value
        return result

    def post(self, news: object) -> None:
        """Any thread may call this. An exception is raised where the news is waited for."""
        self._inbox.put(news)

    async def wait(self, until: float = math.inf) -> object:
        """The next news. It gives None by the monotonic time `until`, or sooner."""
        self._check()
        news = await self._next(max(min(until, self._end) - time.monotonic(), 0))
        self._check()
        if isinstance(news, BaseException):
            raise news
        return news

    async def _next(self, seconds: float) -> object:
        with suppress(Empty):
            return self._inbox.get(timeout=min(seconds, _LONGEST_BLOCK))
        return None

    def _check(self) -> None:
        if self.solver.is_closed:
            raise ClosedError("the client is closed; make a new one")
        if time.monotonic() >= self._end:
            raise TimeoutError(f"not all was answered within {self.solver.timeout} seconds")

    def advance(self, boards: int) -> None:
        self.done += boards
        if self.progress and boards:
            self.progress(self.done, self.total)

    async def share(self, tasks: Iterable[Callable[[], int | None]], work: float) -> None:
        """Runs the tasks on the workers, unless they are short. Each may count boards as done."""
        if work <= SHORT_WORK:
            for task in tasks:
                self.advance(task() or 0)
            return
        waiting, lock, running = iter(tasks), threading.Lock(), self.solver.workers

        # It goes to the back of the queue after each task, so that calls share the workers.
        def take_turn() -> None:
            try:
                with lock:
                    task = None if self.is_over else next(waiting, None)
                if task is None:
                    return self.post(_NO_TASK_IS_LEFT)
                if (boards := task()) and self.progress:
                    self.post(boards)
                WORKERS.submit(take_turn)
            except BaseException as error:
                self.post(error)

        for _ in range(running):
            # The spare threads keep a few long tasks from holding up other calls.
            WORKERS.submit(take_turn, threads=running + 2)
        while running:
            news = await self.wait()
            running -= news is _NO_TASK_IS_LEFT
            self.advance(news if isinstance(news, int) else 0)
