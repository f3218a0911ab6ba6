"""What the Python package adds to a call: its time beside that of ctypes on prepared addresses."""

import ctypes
import importlib
import importlib.util
import sys
import time
import timeit
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]


class Foreign:
    """Offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def summing(count, extent):
    tensor = f"tensor<{extent}x4xf32>"
    arguments = ", ".join(f"%a{i}: {tensor}" for i in range(count))
    sums = [f"%s{i} = arith.addf %s{i - 1}, %a{i} : {tensor}" for i in range(1, count)]
    body = "\n".join(
        [f"%s0 = arith.negf %a0 : {tensor}", *sums, f"return %s{count - 1} : {tensor}"]
    )
    return f"func.func @f({arguments}) -> {tensor} {{\n{body}\n}}"


def microseconds(function, arguments):
    timer = timeit.Timer(lambda: function(*arguments), timer=time.process_time)
    return min(timer.repeat(7, 500)) / 500 * 1e6


def main(tools):
    sys.path.insert(0, str(tools.absolute().parent / "lib/graft/python"))
    graft = importlib.import_module("graft")
    kinds = {"NumPy": np.asarray, "DLPack": Foreign}
    if importlib.util.find_spec("torch"):
        kinds["PyTorch"] = importlib.import_module("torch").from_numpy
    print("| Arguments | Extents | ctypes |", *(f"{kind} adds |" for kind in kinds))
    print("|---" * (3 + len(kinds)) + "|")
    for count, extent in ((1, "4"), (3, "4"), (3, "?"), (8, "?")):
        function = graft.compile(summing(count, extent), cache=False)
        arrays = [np.ones((4, 4), "f") for _ in range(count + 1)]
        words = [w for a in arrays for w in (a.ctypes.data, 4)[: 1 + (extent == "?")]]
        bare = microseconds(ctypes.CDLL(function.path).f, [*map(ctypes.c_int64, words)])
        times = [microseconds(function, [*map(wrap, arrays[:-1])]) for wrap in kinds.values()]
        print(
            f"| {count} | {'dynamic' if extent == '?' else 'static'} | {bare:.1f} µs |",
            *(f"{total - bare:.1f} µs |" for total in times),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
