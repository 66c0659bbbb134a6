"""Runs an unchanged LeetCode `class Solution`: ladders check -- python3 adapter.py solution.py"""

import json
import os
import sys
import threading
import traceback
import types
from pathlib import Path

# LeetCode imports these for every solution. `builtins` comes late, to take `pow` back from `math`.
MODULES = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools"
    " operator io sys json builtins typing"
).split()
# This status says that the solution cannot run here, whatever the board.
NOT_FOUND = 127


def main() -> None:
    # Whatever the solution prints goes to standard error, so that only answers are left.
    lines, answers = sys.stdin.readlines(), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    module = sys.modules["solution"] = types.ModuleType("solution")
    for statement in "from {} import *", "import {}":
        exec("\n".join(map(statement.format, MODULES)), vars(module))
    exec(compile(Path(sys.argv[1]).read_bytes(), sys.argv[1], "exec"), vars(module))
    if not hasattr(getattr(module, "Solution", None), "snakesAndLadders"):
        raise NameError("there is no class Solution with a method snakesAndLadders")
    for line in lines:
        # LeetCode takes only an integer, so "3" and 3.0 must not look like one.
        print(repr(module.Solution().snakesAndLadders(json.loads(line))), file=answers, flush=True)


def report(failure: threading.ExceptHookArgs) -> None:
    error = failure.exc_value
    places = [(call.filename, call.lineno) for call in traceback.extract_tb(failure.exc_traceback)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    own = [f"\n    at {name}:{line}" for name, line in places if name == sys.argv[1]]
    print(
        f"\nUncaught {failure.exc_type.__name__}: {error}", *own[-1:], file=sys.stderr, flush=True
    )
    is_missing = failure.exc_type in (NameError, ImportError, ModuleNotFoundError) or (
        isinstance(error, AttributeError) and isinstance(getattr(error, "obj", 0), types.ModuleType)
    )
    os._exit(NOT_FOUND if is_missing else 1)


# LeetCode allows deep recursion, which needs a larger stack than the main thread has.
sys.setrecursionlimit(100_000)
threading.stack_size(256 << 20)
threading.excepthook = report
thread = threading.Thread(target=main)
thread.start()
thread.join()
