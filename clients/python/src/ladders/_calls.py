"""Keeps a few unary calls in flight over several addresses, and retries them."""

import math
import os
import queue
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import grpc

from ladders import _values
from ladders._errors import CallError
from ladders._replicas import FIRST_PAUSE, Code, Replica
from ladders._solver import Deadline, Job, Request
from ladders.v1 import solver_pb2 as pb

# A proxy that loses its replica says one of the last three.
_TRANSIENT = {Code.UNAVAILABLE, Code.CANCELLED, Code.INTERNAL, Code.UNKNOWN}
# Enough to fill a long link. More would only take an unfair share of the workers.
_USUAL_CALLS, _CALLS_A_REPLICA = 8, 2
# On a slow link, more calls at once would only keep a ping waiting until it timed out.
_QUICK_CALL_SECONDS = 5.0


# A forked child must never close or free its parent's channels, whose locks may be held.
_inherited: list[list[Replica]] = []


class Calls:
    copies_values = True

    def __init__(
        self,
        addresses: Sequence[str],
        tls: bool | grpc.ChannelCredentials,
        token: str | None,
        options: Mapping[str, Any],
        retry_for: float,
    ) -> None:
        self._addresses, self._tls, self._options = list(addresses), tls, options
        self._metadata = None if token is None else (("authorization", f"Bearer {token}"),)
        self._retry_for = retry_for
        self._process, self._channels = os.getpid(), list[Replica]()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_channels": []}

    def _own_replicas(self) -> list[Replica]:
        if self._process != os.getpid():
            _inherited.append(self._channels)
            self._process, self._channels = os.getpid(), []
        return self._channels

    def _connect(self) -> list[Replica]:
        if not self._own_replicas():
            credentials = grpc.ssl_channel_credentials() if self._tls is True else self._tls or None
            self._channels = [Replica(each, credentials, self._options) for each in self._addresses]
        return self._channels

    def close(self) -> None:
        for replica in self._own_replicas():
            replica.channel.close()

    def run(self, job: Job, deadline: Deadline) -> None:
        """A part that is too large for the server is halved."""
        replicas, path = self._connect(), f"/ladders.v1.Solver/{job.method}"
        if all(replica.failure for replica in replicas):
            for replica in replicas:
                replica.answered()
        stubs: dict[Replica, Any] = {each: each.channel.unary_unary(path) for each in replicas}
        fresh, again = iter(job.parts), deque[range]()
        running: dict[grpc.Future[bytes], tuple[range, Replica, float]] = {}
        probes: dict[grpc.Future[bytes], Replica] = {}
        finished = queue.SimpleQueue[Any]()
        give_up_at = math.inf
        # Each quick call allows one more at once, and each slow one allows one fewer. A failure
        # halves the count, in case the server is full.
        allowed, most = len(replicas), max(_USUAL_CALLS, _CALLS_A_REPLICA * len(replicas))
        part = next(fresh, None)
        try:
            while part is not None or running:
                deadline.check()
                now = time.monotonic()
                for replica in replicas:
                    if replica.is_due_a_probe(now) and replica not in probes.values():
                        with _ctrl_c_postponed():
                            probe = replica.probe()
                            probes[probe] = replica
                        probe.add_done_callback(finished.put)
                usable = [replica for replica in replicas if not replica.failure]
                if part is not None and usable and len(running) < allowed:
                    load = Counter(replica for _, replica, _ in running.values())
                    replica = min(usable, key=load.__getitem__)
                    request = _encode(job.request(part))
                    with _ctrl_c_postponed():
                        future = stubs[replica].future(request, metadata=self._metadata)
                        running[future] = part, replica, now
                    future.add_done_callback(finished.put)
                    part = again.popleft() if again else next(fresh, None)
                    continue
                if not running and not usable and (failure := replicas[0].failure):
                    give_up_at = min(give_up_at, now + self._retry_for)
                    if now >= give_up_at:
                        raise failure
                try:
                    future = finished.get(timeout=FIRST_PAUSE)
                except queue.Empty:
                    continue
                code, now = future.code(), time.monotonic()
                if future in probes:
                    probes.pop(future).probed(code, now)
                    continue
                ended, replica, began = running.pop(future)
                if code == Code.OK:
                    job.receive(ended, future.result())
                    replica.answered()
                    allowed += 1 if now - began < _QUICK_CALL_SECONDS else -1
                    allowed, give_up_at = min(max(allowed, len(replicas)), most), math.inf
                elif code == Code.RESOURCE_EXHAUSTED and len(ended) > 1:
                    again.extend([ended[: len(ended) // 2], ended[len(ended) // 2 :]])
                elif code == Code.RESOURCE_EXHAUSTED and job.refuse:
                    job.refuse(ended.start, future.details() or "")
                elif code in _TRANSIENT and (now < give_up_at or running):
                    again.append(ended)
                    replica.failed(CallError(code, future.details() or ""), now)
                    give_up_at = min(give_up_at, now + self._retry_for)
                    allowed = max(allowed // 2, len(replicas))
                else:
                    raise CallError(code, future.details() or "")
                if part is None and again:
                    part = again.popleft()
        finally:
            for unfinished in [*running, *probes]:
                unfinished.cancel()


@contextmanager
def _ctrl_c_postponed() -> Iterator[None]:
    """A call that is interrupted as it starts cannot be cancelled, and its channel may hang."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    presses = list[int]()
    signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            handler(signal.SIGINT, None)


def _encode(request: Request) -> bytes:
    if request.values is None:
        return request.message
    field = _values.bytes_field(pb.BoardArray.VALUES_FIELD_NUMBER, request.values)
    return b"".join([request.message, *field])
