"""Keeps a few unary calls in flight over several addresses, and retries them."""

import math
import queue
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import grpc

from ladders._errors import CallError

Code = grpc.StatusCode
# A proxy that loses its replica says one of the last three.
_TRANSIENT = {Code.UNAVAILABLE, Code.CANCELLED, Code.INTERNAL, Code.UNKNOWN}
# Enough to fill a long link. More would only take an unfair share of the workers.
_USUAL_CALLS, _CALLS_A_REPLICA = 8, 2
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_OPTIONS = [
    ("grpc.max_receive_message_length", 65 << 20),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Despite its name, the time allowed for connecting.
    ("grpc.min_reconnect_backoff_ms", 5000),
    # Retries are made here, so the channel need not keep a copy of each request.
    ("grpc.enable_retries", 0),
]


@dataclass(eq=False)
class _Replica:
    method: "grpc.UnaryUnaryMultiCallable[bytes, bytes]"
    calls: int = 0
    failing_since: float | None = None
    rests_until: float = 0.0

    def is_usable(self, now: float) -> bool:
        """One that is failing gets one call at a time, until it answers."""
        return self.failing_since is None or (self.calls == 0 and now >= self.rests_until)

    def fail(self, now: float) -> None:
        self.failing_since = self.failing_since or now
        pause = min(max(now - self.failing_since, _FIRST_PAUSE), _LONGEST_PAUSE)
        self.rests_until = now + pause * random.uniform(0.5, 1)


class Calls:
    def __init__(
        self,
        addresses: Sequence[str],
        credentials: grpc.ChannelCredentials | None,
        timeout: float | None,
        retry_for: float,
    ) -> None:
        self._channels = [
            grpc.secure_channel(address, credentials, _OPTIONS)
            if credentials
            else grpc.insecure_channel(address, _OPTIONS)
            for address in addresses
        ]
        self._timeout = math.inf if timeout is None else timeout
        self._retry_for = retry_for
        # glibc keeps free memory up to twice the largest block under 32 MiB that it has freed.
        # With less, each call's buffers are fresh pages. This block is freed untouched.
        bytes(31 << 20)

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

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
        path = f"/ladders.v1.Solver/{method}"
        replicas = [_Replica(channel.unary_unary(path)) for channel in self._channels]
        fresh, again = iter(parts), deque[range]()
        running: dict[grpc.Future[bytes], tuple[range, _Replica]] = {}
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
                usable = [replica for replica in replicas if replica.is_usable(now)]
                if part is not None and usable and len(running) < allowed:
                    replica = min(usable, key=lambda replica: replica.calls)
                    future: Any = replica.method.future(request(part))
                    running[future] = part, replica
                    replica.calls += 1
                    future.add_done_callback(finished.put)
                    part = again.popleft() if again else next(fresh, None)
                    continue
                try:
                    future = finished.get(timeout=_FIRST_PAUSE)
                except queue.Empty:
                    continue
                ended, replica = running.pop(future)
                code, now = future.code(), time.monotonic()
                replica.calls -= 1
                if code == Code.OK:
                    receive(ended, future.result())
                    replica.failing_since, give_up_at = None, math.inf
                    allowed = min(allowed + 1, most)
                elif code == Code.RESOURCE_EXHAUSTED and len(ended) > 1:
                    again.extend([ended[: len(ended) // 2], ended[len(ended) // 2 :]])
                elif code in _TRANSIENT and (now < give_up_at or running):
                    again.append(ended)
                    replica.fail(now)
                    give_up_at = min(give_up_at, now + self._retry_for)
                    allowed = max(allowed // 2, len(replicas))
                else:
                    raise CallError(code, future.details() or "")
                if part is None and again:
                    part = again.popleft()
        finally:
            for future in running:
                future.cancel()
