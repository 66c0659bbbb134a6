"""Runs jobs on the engine in this process."""

from collections.abc import Sequence
from functools import partial

import grpc

from ladders._errors import CallError
from ladders._session import Job, Session, Solver

try:
    import ladders_local
except ImportError as error:
    raise ImportError(
        "Client.local() needs the package ladders-local; in the repository, with Rust"
        " installed, run `pip install ./clients/python-local`"
    ) from error


class Local(Solver):
    is_local = True

    def __init__(self, workers: int | None, timeout: float | None) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers is {workers}; use at least 1, or None for every core")
        ladders_local.check_backend()
        super().__init__(workers or ladders_local.cores(), timeout)

    async def run(self, session: Session, jobs: Sequence[Job]) -> None:
        engine = ladders_local.Job()
        tasks = (partial(_solve, job, part, engine) for job in jobs for part in job.parts())
        try:
            await session.share(tasks, sum([job.work for job in jobs]))
        finally:
            engine.stop()


def _solve(job: Job, part: range, engine: ladders_local.Job) -> int:
    try:
        job.solve_locally(part, engine)
    except ladders_local.Refusal as refusal:
        job.refuse(part, CallError(grpc.StatusCode.INVALID_ARGUMENT, str(refusal)))
    return len(part)
