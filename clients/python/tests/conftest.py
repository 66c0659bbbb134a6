"""The real server, named by $LADDERS, on free loopback ports."""

import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator

import ladders
import pytest


class Server:
    def __init__(self, *flags: str) -> None:
        free = {"LADDERS_LISTEN": "127.0.0.1:0", "LADDERS_METRICS_LISTEN": "127.0.0.1:0"}
        command = [os.environ.get("LADDERS", "ladders"), "serve", *flags]
        self.process = subprocess.Popen(
            command, env=os.environ | free, stderr=subprocess.PIPE, text=True
        )
        assert self.process.stderr
        log = self.process.stderr.readline() + self.process.stderr.readline()
        self.address: str
        self.address, self._metrics = re.findall(r"127\.0\.0\.1:\d+", log)

    def metric(self, prefix: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page = direct.open(f"http://{self._metrics}/metrics", timeout=60).read().decode()
        return sum(float(line.split()[-1]) for line in page.splitlines() if line.startswith(prefix))

    def wait_for(self, prefix: str, is_ready: Callable[[float], bool]) -> None:
        give_up_at = time.monotonic() + 60
        while not is_ready(self.metric(prefix)):
            assert time.monotonic() < give_up_at, prefix
            time.sleep(0.01)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


Serve = Callable[..., Server]


@pytest.fixture
def serve() -> Iterator[Serve]:
    servers: list[Server] = []

    def start(*flags: str) -> Server:
        servers.append(Server(*flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(params=["served", "local"])
def client(request: pytest.FixtureRequest, serve: Serve) -> Iterator[ladders.Client]:
    if request.param == "local":
        yield ladders.Client.local(timeout=120)
    else:
        with ladders.Client(serve().address, timeout=120) as client:
            yield client


def wait_until_this_process_rests() -> None:
    give_up_at = time.monotonic() + 60
    while True:
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.02:
            return
        assert time.monotonic() < give_up_at, "the work was never stopped"


def run_python(program: str) -> str:
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=120
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout
