"""The Python package under conditions that `.ci/outside` sets up."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import ladders
import numpy as np

# Six calls' worth.
BOARDS = np.full((120_000, 10, 10), -1, np.int8)


def frozen(sign: str, *addresses: str) -> None:
    """A replica has been frozen once the file `sign` exists."""
    with ladders.Client(addresses) as client:
        client.solve_grids(BOARDS)
        Path(f"{sign}.ready").touch()
        while not Path(sign).exists():
            time.sleep(0.05)
        began = time.monotonic()
        for _ in range(5):
            assert (client.solve_grids(BOARDS) == 17).all()
        print(f"Python lost {time.monotonic() - began:.0f} s to a frozen replica")


def slow_link(address: str) -> None:
    """Sends 6 MB at 1 Mbit/s. With no time to retry in, any call that failed would raise."""
    listener = socket.create_server(("127.0.0.1", 0))

    def forward(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(8192):
                sink.sendall(data)
                time.sleep(8 * len(data) / 1e6)

    def accept() -> None:
        near, _ = listener.accept()
        far = socket.create_connection(("127.0.0.1", int(address.split(":")[1])))
        for ends in (near, far), (far, near):
            threading.Thread(target=forward, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with ladders.Client(f"127.0.0.1:{listener.getsockname()[1]}", retry_for=0) as client:
        assert (client.solve_grids(BOARDS[:60_000]) == 17).all()


def moved(hosts: str, address: str, old_server: str) -> None:
    logging.disable()
    with ladders.Client(address, options={"grpc.enable_http_proxy": 0}) as client:
        client.solve_grids(BOARDS)
        Path(hosts).write_text(f"127.0.0.2 {address.split(':')[0]}\n")
        os.kill(int(old_server), signal.SIGKILL)
        assert (client.solve_grids(BOARDS) == 17).all()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
