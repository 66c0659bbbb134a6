"""Keeps a few unary calls in flight over several addresses, and retries them."""

import math
import os
import re
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import grpc

from ladders._errors import CallError
from ladders._replicas import Code, Replica
from ladders._session import SHORT_WORK, Job, Session, Solver
from ladders._threads import STARTER

# A proxy that loses its replica says one of the last three.
_TRANSIENT = {Code.UNAVAILABLE, Code.CANCELLED, Code.INTERNAL, Code.UNKNOWN}
# Enough to fill a long link. More would only take an unfair share of the workers.
_USUAL_CALLS, _CALLS_A_REPLICA = 8, 2
# On a slow link, more calls at once would only keep a ping waiting until it timed out.
_QUICK_CALL_SECONDS = 5.0
# Enough to sort a column's rows faster than a server answers them.
_WORKERS = 2

# A forked child must never close or free its parent's channels, whose locks may be held.
_inherited: list[list[Replica]] = []


@dataclass(eq=False)
class _Call:
    replica: Replica
    # A health check has none.
    task: tuple[Job, range] | None
    began: float
    request: bytes = b""
    # grpcio has no public type for a future that is also a call.
    future: Any = None

    def start(self, session: Session) -> None:
        try:
            if session.is_over:
                return
            if self.task:
                job, part = self.task
                self.future = self.replica.call(job.method, self.request or job.request(part))
            else:
                self.future = self.replica.probe()
            self.future.add_done_callback(lambda _: session.post(self))
        except BaseException as error:
            session.post(error)


class Calls(Solver):
    is_local = False

    def __init__(
        self,
        addresses: str | Sequence[str],
        *,
        tls: bool | grpc.ChannelCredentials = False,
        timeout: float | None = None,
        retry_for: float = 20.0,
        token: str | None = None,
        options: Mapping[str, Any] | Iterable[tuple[str, Any]] = (),
    ) -> None:
        super().__init__(_WORKERS, timeout)
        self._addresses = [addresses] if isinstance(addresses, str) else list(addresses)
        if not addresses or any(each.startswith(("http:", "https:")) for each in self._addresses):
            raise ValueError("give at least one address like 127.0.0.1:50051, with no scheme")
        self._token = token and token.strip()
        if self._token is not None and not re.fullmatch(r"[!-~]+", self._token):
            raise ValueError("a token is printable ASCII with no spaces; give only the token")
        self._tls, self._options, self._retry_for = tls, dict(options), retry_for
        self._process, self._replicas = os.getpid(), list[Replica]()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_replicas": []}

    def _connect(self) -> list[Replica]:
        """This process's channels. A closed client makes no new ones."""
        with STARTER.lock:
            if self._process != os.getpid():
                _inherited.append(self._replicas)
                self._process, self._replicas = os.getpid(), []
            if not self._replicas and not self.is_closed:
                tls = grpc.ssl_channel_credentials() if self._tls is True else self._tls or None
                settings = tls, self._token, self._options
                self._replicas = [Replica(address, *settings) for address in self._addresses]
            return self._replicas

    def close(self) -> None:
        super().close()
        for replica in self._connect():
            replica.channel.close()

    async def run(self, session: Session, jobs: Sequence[Job]) -> None:
        """A part that is too large for the server is halved."""
        replicas, calls = self._connect(), set[_Call]()
        if all(replica.failure for replica in replicas):
            for replica in replicas:
                replica.answered()

        def begin(call: _Call) -> None:
            calls.add(call)
            # A short request is encoded here, so the starter competes less for the interpreter.
            if call.task and call.task[0].work <= SHORT_WORK:
                call.request = call.task[0].request(call.task[1])
            STARTER.submit(partial(call.start, session))

        fresh = ((job, part) for job in jobs for part in job.parts())
        again, give_up_at = deque[tuple[Job, range]](), math.inf
        # Each quick call allows one more at once, and each slow one allows one fewer. A failure
        # halves the count, in case the server is full.
        allowed, most = len(replicas), max(_USUAL_CALLS, _CALLS_A_REPLICA * len(replicas))
        task, busy = next(fresh, None), list[Replica]()
        try:
            while task or busy:
                now, probed = time.monotonic(), [call.replica for call in calls if not call.task]
                resting = [each for each in replicas if each.failure and each not in probed]
                if due := next((each for each in resting if now >= each.rests_until), None):
                    begin(_Call(due, None, now))
                    continue
                usable = [replica for replica in replicas if not replica.failure]
                if task and usable and len(busy) < allowed:
                    busy.append(min(usable, key=busy.count))
                    begin(_Call(busy[-1], task, now))
                    task = again.popleft() if again else next(fresh, None)
                    continue
                wake_at = min([each.rests_until for each in resting], default=math.inf)
                if not busy and replicas:
                    give_up_at = min(give_up_at, now + self._retry_for)
                    if now >= give_up_at and (failure := replicas[0].failure):
                        raise failure
                    # Another session may have brought a replica back just now.
                    wake_at = min(wake_at, give_up_at) if resting or probed else now
                call = await session.wait(wake_at)
                if not (isinstance(call, _Call) and call.future and call in calls):
                    continue
                calls.remove(call)
                code, now, replica = call.future.code(), time.monotonic(), call.replica
                if not call.task:
                    replica.probed(code, now)
                    continue
                busy.remove(replica)
                (job, part), rest = call.task, list[range]()
                if code == Code.OK:
                    rest += job.receive(part, call.future.result())
                    replica.answered()
                    allowed += 1 if now - call.began < _QUICK_CALL_SECONDS else -1
                    allowed, give_up_at = min(max(allowed, len(replicas)), most), math.inf
                elif code == Code.RESOURCE_EXHAUSTED and len(part) > 1:
                    rest += part[: len(part) // 2], part[len(part) // 2 :]
                elif code in _TRANSIENT and (now < give_up_at or busy):
                    rest.append(part)
                    replica.failed(CallError(code, call.future.details() or ""), now)
                    give_up_at = min(give_up_at, now + self._retry_for)
                    allowed = max(allowed // 2, len(replicas))
                else:
                    job.refuse(part, CallError(code, call.future.details() or ""))
                again.extend((job, each) for each in rest)
                session.advance(len(part) - sum(map(len, rest)))
                task = task or (again.popleft() if again else None)
        finally:
            # The starter takes its tasks in order, so these have all begun by then, or never will.
            if calls:
                STARTER.submit(lambda: [call.future.cancel() for call in calls if call.future])
