"""Runs calls on the engine in this process, on several threads."""

import os
import threading
from itertools import islice
from queue import Empty, SimpleQueue

import grpc
import numpy as np

from ladders._errors import CallError
from ladders._solver import Deadline, Job, Request

# Waiting in short steps lets Ctrl-C through on every system.
_LONGEST_WAIT = 0.05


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

    def run(self, job: Job, deadline: Deadline) -> None:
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

        waiting = SimpleQueue[tuple[range, Request] | None]()
        finished = SimpleQueue[tuple[range, bytes | BaseException]]()

        def work() -> None:
            while task := waiting.get():
                try:
                    finished.put((task[0], call(task[1])))
                except BaseException as error:
                    finished.put((task[0], error))

        # An executor would refuse work once the main thread has ended.
        parts, running, threads = iter(job.parts), 0, list[threading.Thread]()
        try:
            while True:
                # Each worker has more parts waiting, so it never waits for this thread.
                for part in islice(parts, 3 * workers - running):
                    waiting.put((part, job.request(part)))
                    running += 1
                    if len(threads) < min(running, workers):
                        thread = threading.Thread(target=work, name="ladders")
                        thread.start()
                        threads.append(thread)
                if not running:
                    return
                deadline.check()
                try:
                    part, response = finished.get(timeout=_LONGEST_WAIT)
                except Empty:
                    continue
                if isinstance(response, BaseException):
                    raise response
                running -= 1
                job.receive(part, response)
        finally:
            engine.stop()
            for _ in range(workers):
                waiting.put(None)
            for thread in threads:
                thread.join()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
