"""Calls a library of the cuda config as a request on standard input says, and prints the statuses.

The loader reads LD_LIBRARY_PATH once, so each test of the stand-in driver needs a process.
"""

import ctypes
import json
import sys
from concurrent.futures import ThreadPoolExecutor

request = json.load(sys.stdin)
library = ctypes.CDLL(request["library"])


def call(step):
    if step == "new context":
        driver = ctypes.CDLL("libcuda.so.1")
        return driver.cuInit(0) or driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, 0)
    name, *words = step
    return library[name](
        *(ctypes.c_float(w) if isinstance(w, float) else ctypes.c_int64(w) for w in words)
    )


with ThreadPoolExecutor(request["threads"]) as pool:
    print(json.dumps(list(pool.map(call, request["steps"]))))
