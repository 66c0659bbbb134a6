"""Keeps a few unary calls in flight over several addresses, and retries them."""

import math
import queue
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import grpc

from ladders._errors import CallError
from ladders._replicas import FIRST_PAUSE, Code, Replica

# A proxy that loses its replica says one of the last three.
_TRANSIENT = {Code.UNAVAILABLE, Code.CANCELLED, Code.INTERNAL, Code.UNKNOWN}
# Enough to fill a long link. More would only take an unfair share of the workers.
_USUAL_CALLS, _CALLS_A_REPLICA = 8, 2


class Calls:
    def __init__(
        self,
        addresses: Sequence[str],
        credentials: grpc.ChannelCredentials | None,
        timeout: float | None,
        retry_for: float,
        token: str | None,
    ) -> None:
        self._replicas = [Replica(address, credentials) for address in addresses]
        self._metadata = None if token is None else (("authorization", f"Bearer {token}"),)
        self._timeout = math.inf if timeout is None else timeout
        self._retry_for = retry_for
        # glibc keeps free memory up to twice the largest block under 32 MiB that it has freed.
        # With less, each call's buffers are fresh pages. This block is freed untouched.
        bytes(31 << 20)

    def close(self) -> None:
        for replica in self._replicas:
            replica.channel.close()

    def run(
        self,
        method: str,
        parts: Iterable[range],
        request: Callable[[range], bytes],
        receive: Callable[[range, bytes], object],
    ) -> None:
        """Calls `method` for each part, and passes on the responses as they come.

        A part that is too large for the server is halved. Whatever ends this cancels its calls.
        """
        replicas, path = self._replicas, f"/ladders.v1.Solver/{method}"
        if all(replica.failure for replica in replicas):
            for replica in replicas:
                replica.answered()
        stubs: dict[Replica, Any] = {each: each.channel.unary_unary(path) for each in replicas}
        fresh, again = iter(parts), deque[range]()
        running: dict[grpc.Future[bytes], tuple[range, Replica]] = {}
        probes: dict[grpc.Future[bytes], Replica] = {}
        finished = queue.SimpleQueue[Any]()
        deadline, give_up_at = time.monotonic() + self._timeout, math.inf
        # A failure halves the calls allowed, in case the server is full. Each success adds one.
        allowed = most = max(_USUAL_CALLS, _CALLS_A_REPLICA * len(replicas))
        part = next(fresh, None)
        try:
            while part is not None or running:
                now = time.monotonic()
                if now >= deadline:
                    raise TimeoutError(f"not all was answered within {self._timeout} seconds")
                for replica in replicas:
                    if replica.is_due_a_probe(now) and replica not in probes.values():
                        probe = replica.probe()
                        probes[probe] = replica
                        probe.add_done_callback(finished.put)
                usable = [replica for replica in replicas if not replica.failure]
                if part is not None and usable and len(running) < allowed:
                    load = Counter(replica for _, replica in running.values())
                    replica = min(usable, key=load.__getitem__)
                    future = stubs[replica].future(request(part), metadata=self._metadata)
                    running[future] = part, replica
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
                ended, replica = running.pop(future)
                if code == Code.OK:
                    receive(ended, future.result())
                    replica.answered()
                    allowed, give_up_at = min(allowed + 1, most), math.inf
                elif code == Code.RESOURCE_EXHAUSTED and len(ended) > 1:
                    again.extend([ended[: len(ended) // 2], ended[len(ended) // 2 :]])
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
