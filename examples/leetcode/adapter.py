"""Runs an unchanged LeetCode `class Solution`: ladders check -- python3 adapter.py solution.py"""

import contextlib
import json
import runpy
import sys
from typing import Any

# LeetCode imports these for every solution.
given: dict[str, Any] = {}
for module in "typing collections functools heapq itertools math bisect".split():
    exec(f"import {module}; from {module} import *", given)

solution = runpy.run_path(sys.argv[1], given)["Solution"]
for line in sys.stdin:
    with contextlib.redirect_stdout(sys.stderr):
        moves = solution().snakesAndLadders(json.loads(line))
    print(moves)
