"""The package's own threads, which all clients share."""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue


class Threads:
    """They start when first needed, and then stay.

    An executor would refuse work once the main thread has ended, and would hang in a forked child.
    """

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        # Each open call keeps only a few tasks waiting, which bounds the queue.
        self._tasks, self._count = SimpleQueue[Callable[[], object]](), 0
        self.lock = threading.Lock()

    def submit(self, task: Callable[[], object], threads: int = 1) -> None:
        """`task` must not raise. There will be at least this many threads."""
        with self.lock:
            while self._count < threads:
                threading.Thread(target=self._work, name="ladders", daemon=True).start()
                self._count += 1
        self._tasks.put(task)

    def _work(self) -> None:
        while True:
            self._tasks.get()()


WORKERS = Threads()
STARTER = Threads()
"""Starts every gRPC call. Ctrl-C cannot interrupt it there, which would leak the call."""
