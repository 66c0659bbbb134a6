"""The connection to each address, and whether it is answering."""

import ipaddress
import logging
import random
from collections.abc import Mapping
from functools import cache
from typing import Any

import grpc

from ladders._errors import CallError

Code = grpc.StatusCode
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_PROBE_TIMEOUT = 5.0
_NO_ANSWER = {Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.CANCELLED}
_OPTIONS: dict[str, Any] = {
    "grpc.max_receive_message_length": 65 << 20,
    # A server answers pings however busy its workers are, so only a frozen one misses them.
    # Servers and proxies may refuse pings that come more often, and a ping waits behind an upload.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 20_000,
    # Without these two, grpcio waits a minute for a ping's answer, and sends only two pings.
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Despite its name, this is the time allowed for connecting.
    "grpc.min_reconnect_backoff_ms": 5000,
    # A name is otherwise looked up at most every 30 seconds, which is longer than `retry_for`.
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    # Retries are made here, so the channel need not keep a copy of each request.
    "grpc.enable_retries": 0,
    # Shared connections would be found again in a forked child, where they no longer work.
    "grpc.use_local_subchannel_pool": 1,
}
_log = logging.getLogger("ladders")


def _is_loopback(address: str) -> bool:
    host = address.removeprefix("dns:").lstrip("/").rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Replica:
    """After a failure it gets no boards until it has answered a health check.

    A frozen process still accepts connections, and would hold up any boards sent to it.
    """

    def __init__(
        self,
        address: str,
        credentials: grpc.ChannelCredentials | None,
        token: str | None,
        chosen: Mapping[str, Any],
    ) -> None:
        # grpcio would send even loopback addresses through `http_proxy`.
        proxy = {"grpc.enable_http_proxy": int(not _is_loopback(address))}
        options = list({**_OPTIONS, **proxy, **chosen}.items())
        self._address = address
        self._metadata = None if token is None else (("authorization", f"Bearer {token}"),)
        self.channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        self._stub: Any = cache(self.channel.unary_unary)
        # Why it is out of use, or None while it is in use.
        self.failure: CallError | None = None
        self._failing_since: float | None = None
        self.rests_until = 0.0

    def answered(self) -> None:
        self.failure = self._failing_since = None

    def failed(self, failure: CallError, now: float) -> None:
        if self._failing_since is None:
            _log.warning("%s: %s; retrying", self._address, failure)
        self.failure, self._failing_since = failure, self._failing_since or now
        pause = min(max(now - self._failing_since, _FIRST_PAUSE), _LONGEST_PAUSE)
        # Jitter keeps the clients of one dead server from all returning at once.
        self.rests_until = now + pause * random.uniform(0.5, 1)

    def call(self, method: str, request: bytes) -> Any:  # noqa: ANN401
        return self._stub(f"/ladders.v1.Solver/{method}").future(request, metadata=self._metadata)

    def probe(self) -> Any:  # noqa: ANN401
        return self._stub("/grpc.health.v1.Health/Check").future(b"", timeout=_PROBE_TIMEOUT)

    def probed(self, code: grpc.StatusCode, now: float) -> None:
        """Any answer will do, even a refusal."""
        if self.failure and code in _NO_ANSWER:
            self.failed(self.failure, now)
        else:
            self.failure = None
