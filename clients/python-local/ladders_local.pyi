import numpy as np
from numpy.typing import NDArray

class Refusal(Exception): ...

class Job:
    def solve_array(
        self,
        bytes: NDArray[np.uint8],
        question: tuple[int, int | None, tuple[int, bool, int, bool], bool],
        targets: tuple[
            NDArray[np.int32],
            NDArray[np.float64] | None,
            NDArray[np.float64] | None,
            NDArray[np.int32] | None,
        ],
        most_reasons: int,
    ) -> tuple[NDArray[np.uint8] | None, list[tuple[int, str]]]: ...
    def solve_batch(self, request: bytes) -> bytes: ...
    def analyze(self, request: bytes) -> bytes: ...
    def stop(self) -> None: ...

def cores() -> int: ...
def check_backend() -> None: ...
def spread_rolls(
    rolls: NDArray[np.uint8], moves: NDArray[np.int32], rows: NDArray[np.uint8]
) -> None: ...
