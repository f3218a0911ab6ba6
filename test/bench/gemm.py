"""Races the cpu config against OpenBLAS and NumPy. Runs alternate, and each time is the best."""

import argparse
import ctypes
import math
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# OpenBLAS reads these as it loads. A forced core type would slow it down.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from gemm_payloads import BIAS_RELU_IN_C, bias_relu, named

SHAPES = {
    "square": "512x512x512 1024x1024x1024 2048x2048x2048 256x1024x1024 1000x1000x1000",
    "odd": "256x256x256 257x257x257 511x769x383 1023x1025x1027",
    "skinny": "4096x256x256 256x4096x256 256x256x4096 4096x4096x256 256x4096x4096 4096x257x4096",
    "thin": "8x2048x2048 2048x16x2048 64x64x64",
}
ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def random(*shape):
    return np.random.default_rng(shape).random(shape, "f") - np.float32(0.5)


def spell(*arrays):
    return ["x".join(map(str, array.shape)) for array in arrays]


class Bench:
    def __init__(self, args, folder):
        self.args, self.folder, self.count = args, folder, 0
        self.blas = ctypes.CDLL("libopenblas.so.0")

    def compile(self, text, *arguments, threads=1):
        """The payload's function, bound to `arguments`."""
        self.count += 1
        library = self.folder / f"{self.count}.so"
        settings = [f"--set={setting}" for setting in [f"threads={threads}", *self.args.set]]
        command = [self.args.tools / "graft-opt", "--config=cpu", *settings, "-o", library]
        subprocess.run(command, input=text, text=True, check=True)
        function = ctypes.CDLL(library).f
        words = [ctypes.c_int64(x) if isinstance(x, int) else pointer(x) for x in arguments]
        return lambda: function(*words)

    def sgemm(self, a, b, c):
        """`a` and `b` may be transposed views."""
        (m, k), n = a.shape, b.shape[1]
        forms = [PLAIN if x.flags.c_contiguous else TRANSPOSED for x in (a, b)]
        left, right = ([pointer(x), max(x.strides) // 4] for x in (a, b))
        words = [*forms, m, n, k, ctypes.c_float(1), *left, *right, ctypes.c_float(0)]
        words += [pointer(c), n]
        return lambda: self.blas.cblas_sgemm(ROW_MAJOR, *words)

    def race(self, title, ours, theirs, got, expected, peer="OpenBLAS", flops=0, clock=None):
        """Checks that `got` and `expected` come to agree, and prints a row."""
        # Wall time suffers from whatever else the machine does, so it gets more chances.
        seconds = self.args.seconds * (8 if clock else 1)
        clock = clock or time.process_time
        ours()
        theirs()
        np.testing.assert_allclose(got, expected, atol=1e-4 * abs(expected).max(), err_msg=title)
        best, rounds, end = [math.inf, math.inf], 0, time.perf_counter() + seconds
        while rounds < 5 or time.perf_counter() < end:
            rounds += 1
            for side, function in enumerate((ours, theirs)):
                start = clock()
                function()
                best[side] = min(best[side], clock() - start)
        rate = f"{1e-9 * flops / best[0]:.0f}" if flops else ""
        times = " | ".join(f"{1000 * least:.3f}" for least in best)
        print(f"| {title} | {peer} | {times} | {rate} | {best[1] / best[0]:.2f} |", flush=True)
        return best[1] / best[0]

    def matmul(self, shape, form=""):
        m, n, k = map(int, shape.split("x"))
        a = random(k, m) if "A^T" in form else random(m, k)
        b = random(n, k) if "B^T" in form else random(k, n)
        got, expected = random(m, n), random(m, n)
        operands = [
            "k, m" if "A^T" in form else "m, k",
            "n, k" if "B^T" in form else "k, n",
            "m, n",
        ]
        maps = ", ".join(f"affine_map<(m, n, k) -> ({operand})>" for operand in operands)
        op, arguments, shapes = f"matmul indexing_maps = [{maps}]", [a, b, got], spell(a, b, got)
        if form == "dynamic":
            arguments = [x for array in arguments for x in (array, *array.shape)]
            shapes = ["?x?"] * 3
        ours = self.compile(named(op, *shapes), *arguments)
        theirs = self.sgemm(a.T if "A^T" in form else a, b.T if "B^T" in form else b, expected)
        title = f"{shape}, {form}" if form else shape
        return self.race(title, ours, theirs, got, expected, flops=2 * m * n * k)

    def forms(self):
        for form in ("A^T", "B^T", "A^T B^T", "dynamic"):
            self.matmul("1000x1000x1000", form)
        a, b, got, expected = (random(32, 128, 128) for _ in range(4))
        ours = self.compile(named("batch_matmul", *spell(a, b, got)), a, b, got)
        each = [self.sgemm(*matrices) for matrices in zip(a, b, expected, strict=True)]
        title = "32 of 128x128x128"
        self.race(title, ours, lambda: [f() for f in each], got, expected, flops=2 * 32 * 128**3)

    def fused(self):
        library = self.folder / "pass.so"
        command = ["clang-22", "-O3", "-march=native", "-shared", "-xc", "-", "-o", library]
        subprocess.run(command, input=BIAS_RELU_IN_C, text=True, check=True)
        separate = ctypes.CDLL(library).bias_relu
        for m, n, k in [(1024, 1024, 1024), (2048, 2048, 256)]:
            a, b, bias, got, expected = random(m, k), random(k, n), random(n), *random(2, m, n)
            ours, product = (
                self.compile(bias_relu(m, n, k), a, b, bias, got),
                self.sgemm(a, b, expected),
            )
            words = pointer(expected), pointer(bias), m, n

            def theirs(product=product, words=words):
                product()
                separate(*words)

            title = f"{m}x{n}x{k}, bias and relu"
            self.race(title, ours, theirs, got, expected, "OpenBLAS, C loop", 2 * m * n * k)

    def threads(self):
        a, b, got, expected = random(4, 2048, 2048)
        text = named("matmul", *spell(a, b, got))
        two, one = self.compile(text, a, b, got, threads=2), self.compile(text, a, b, expected)
        title = "2048x2048x2048, 2 threads"
        self.race(title, two, one, got, expected, "1 thread", 2 * 2048**3, time.perf_counter)

        # What the machine's two cores can give: halves that share nothing, on a thread each.
        half = named("matmul", *spell(a[:1024], b, got[:1024]))
        rows = slice(1024), slice(1024, None)
        halves = [self.compile(half, a[part], b, expected[part]) for part in rows]
        with ThreadPoolExecutor(2) as pool:

            def both():
                return list(pool.map(lambda f: f(), halves))

            self.race(title, two, both, got, expected, "2 halves", 2 * 2048**3, time.perf_counter)

    def convolution(self):
        image, weights = random(1, 58, 58, 128), random(3, 3, 128, 128)
        got, expected = random(2, 1, 56, 56, 128)
        text = named("conv_2d_nhwc_hwcf", *spell(image, weights, got))
        ours = self.compile(text, image, weights, got)
        windows = np.lib.stride_tricks.sliding_window_view(image[0], (3, 3, 128))
        columns = np.empty_like(windows, order="C")
        product = self.sgemm(columns.reshape(56 * 56, -1), weights.reshape(-1, 128), expected)

        def theirs():
            columns[...] = windows
            product()

        title, flops = "3x3 convolution, 56x56x128", 2 * got.size * 9 * 128
        self.race(title, ours, theirs, got, expected, "im2col, OpenBLAS", flops)

    def others(self):
        x, y, row = random(1000, 1000), random(1000, 1000), random(1000)

        def softmax(out):
            np.exp(np.subtract(x, x.max(1, keepdims=True), out=out), out=out)
            out /= out.sum(1, keepdims=True)

        add = "reduce {arith.addf}"
        for title, op, inputs, like, suffix, peer in [
            ("add", "add", [x, y], x, "", lambda out: np.add(x, y, out=out)),
            ("exp", "exp", [x], x, "", lambda out: np.exp(x, out=out)),
            ("tanh", "tanh", [x], x, "", lambda out: np.tanh(x, out=out)),
            ("sums of rows", add, [x], row, "dimensions = [1]", lambda out: x.sum(1, out=out)),
            ("sums of columns", add, [x], row, "dimensions = [0]", lambda out: x.sum(0, out=out)),
            ("matvec", "matvec", [x, row], row, "", lambda out: np.dot(x, row, out=out)),
            ("softmax", "softmax dimension(1)", [x], x, "", softmax),
            ("transpose", "transpose", [x], x, "permutation = [1, 0]", lambda o: np.copyto(o, x.T)),
        ]:
            got, expected = like.copy(), like.copy()
            ours = self.compile(named(op, *spell(*inputs, got), suffix=suffix), *inputs, got)
            title += ", 1000x1000"
            self.race(title, ours, lambda f=peer, out=expected: f(out), got, expected, "NumPy")


def main():
    groups = [*SHAPES, "forms", "fused", "threads", "convolution", "others"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder of graft-opt")
    parser.add_argument("cases", nargs="*", default=groups, help=f"MxNxK, or {', '.join(groups)}")
    parser.add_argument("--set", action="append", default=[], help="a param of the config")
    parser.add_argument("--seconds", type=float, default=1, help="how long each race lasts")
    args = parser.parse_args()

    print("| f32, MxNxK | Peer | Graft, ms | Peer, ms | Graft, GFLOP/s | Speed ratio |")
    print("|---|---|---|---|---|---|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args, Path(folder))
        for case in args.cases:
            if case in groups and case not in SHAPES:
                getattr(bench, case)()
            else:
                ratios += map(bench.matmul, SHAPES.get(case, case).split())
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(
            f"\nPlain matmuls against OpenBLAS: geometric mean {mean:.2f}, worst {min(ratios):.2f}"
        )


if __name__ == "__main__":
    main()
