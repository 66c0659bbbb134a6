"""Adds a `moves` column to a Parquet file of square boards. Usage: parquet.py HOST:PORT IN OUT"""

import math
import sys

import ladders
import numpy as np
import pandas as pd

address, source, destination = sys.argv[1:]
frame = pd.read_parquet(source)
cells = np.stack(frame["cells"].to_list())
side = math.isqrt(cells.shape[1])
with ladders.Client(address) as client:
    frame["moves"] = client.solve_grids(cells.reshape(len(frame), side, side))
frame.to_parquet(destination)
print(frame[["id", "moves"]].head(3))
