"""Runs calls on the engine in this process, on several threads."""

import os
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

import grpc
import numpy as np

from ladders._errors import CallError
from ladders._solver import Job, Request

# Waiting in short steps lets Ctrl-C through on every system.
_LONGEST_WAIT = 0.1


class Local:
    copies_values = False

    def __init__(self, workers: int | None) -> None:
        try:
            import ladders_local  # noqa: F401
        except ImportError as error:
            raise ImportError(
                "Client.local() needs the package ladders-local; in the repository, with Rust"
                " installed, run `pip install ./clients/python-local`"
            ) from error
        if workers is not None and workers < 1:
            raise ValueError(f"workers is {workers}; use at least 1, or None for every core")
        self._workers = workers

    def close(self) -> None:
        """Nothing is kept between calls."""

    def run(self, job: Job, deadline: float) -> None:
        import ladders_local

        engine, workers = ladders_local.Job(), self._workers or _cores()

        def call(request: Request) -> bytes:
            try:
                if request.values is not None:
                    values = request.values.reshape(-1).view(np.uint8)
                    return engine.solve_array(request.message, values)
                method = engine.analyze if job.method == "Analyze" else engine.solve_batch
                return method(request.message)
            except ValueError as error:
                raise CallError(grpc.StatusCode.INVALID_ARGUMENT, str(error)) from None

        parts, running = iter(job.parts), dict[Future[bytes], range]()
        with ThreadPoolExecutor(workers, "ladders") as threads:
            try:
                while True:
                    # Each worker has more parts waiting, so it never waits for this thread.
                    for part in islice(parts, 3 * workers - len(running)):
                        running[threads.submit(call, job.request(part))] = part
                    if not running:
                        return
                    if (left := deadline - time.monotonic()) <= 0:
                        raise TimeoutError
                    for done in wait(running, min(left, _LONGEST_WAIT), FIRST_COMPLETED).done:
                        job.receive(running.pop(done), done.result())
            finally:
                engine.stop()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
