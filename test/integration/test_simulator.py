"""The simulator's threads, warps and memory give the numbers that a GPU would."""

import itertools
import math
import unittest

import numpy as np
from kernels import SHARED, KernelTest, element_of
from numpy.testing import assert_allclose, assert_array_equal

LANES = np.arange(32)


def small_integers(dtype, *shape):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def pack(rows, width):
    """The low bits of each element, in words of 32 bits."""
    fields = rows.astype("i8").reshape(len(rows), -1, 32 // width) & (2**width - 1)
    return (fields @ (1 << np.arange(0, 32, width))).astype("i4")


class TableTest(KernelTest):
    def tabulate(self, rows, x, dtype=None, top=""):
        """Runs each row, which makes `%r` of a thread's `%x`, and gives a row of results."""
        out = np.zeros((len(rows), len(x)), dtype or x.dtype)
        body = "%x = memref.load %in[%tx] : !in\n" + "\n".join(
            f"scf.execute_region {{ {row}\nmemref.store %r, %out[%c{i}, %tx] : !out\nscf.yield }}"
            for i, row in enumerate(rows)
        )
        return self.compute(body, {"in": x, "out": out}, block=(len(x), 1, 1), top=top)

    def check_rows(self, cases, x, dtype=None, **options):
        table = self.tabulate(list(cases), x, dtype, **options)
        for (row, expected), got in zip(cases.items(), table, strict=True):
            assert_array_equal(got, np.asarray(expected).astype(got.dtype), row)


class Threads(TableTest):
    def test_ids(self):
        kinds = ("block_id", "thread_id", "grid_dim", "block_dim")
        ops = [f"gpu.{kind} {axis}" for kind in kinds for axis in "zyx"] + ["gpu.lane_id"]
        body = "\n".join(
            f"""%id{i} = {op}
            %wide{i} = arith.index_cast %id{i} : index to i32
            memref.store %wide{i}, %out[%c{i}, %bz, %by, %bx, %tz, %ty, %tx] : !out"""
            for i, op in enumerate(ops)
        )
        shape = (2, 3, 4, 3, 2, 7)
        out = np.zeros((13, *shape), "i4")
        out = self.compute(body, {"out": out}, grid=(4, 3, 2), block=(7, 2, 3))
        lanes = np.arange(42).reshape(3, 2, 7) % 32
        for got, expected in zip(out, [*np.indices(shape), *shape, lanes], strict=True):
            assert_array_equal(got, np.broadcast_to(expected, shape))

    def test_lane_masks(self):
        cases = {
            f"%r = nvvm.read.ptx.sreg.lanemask.{name} : i32": holds(LANES, LANES[:, None])
            @ (1 << LANES)
            for name, holds in {
                "eq": np.equal,
                "lt": np.less,
                "le": np.less_equal,
                "gt": np.greater,
                "ge": np.greater_equal,
            }.items()
        }
        self.check_rows(cases | {"%r = nvvm.read.ptx.sreg.warpsize : i32": 32}, LANES.astype("i4"))

    def test_static_and_dynamic_shared_memory(self):
        body = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
        %d = memref.view %bytes[%c16][] : memref<?xi8, {SHARED}> to !s
        %x = memref.load %in[%bx, %tx] : !in
        memref.store %x, %s[%tx] : !s
        gpu.barrier
        %mirror = arith.subi %c63, %tx : index
        %y = memref.load %s[%mirror] : !s
        memref.store %y, %d[%tx] : !s
        nvvm.bar.warp.sync %i-1 : i32
        %neighbor = arith.xori %tx, %c1 : index
        %z = memref.load %d[%neighbor] : !s
        memref.store %z, %out[%bx, %tx] : !out"""
        x = np.arange(3000 * 64, dtype="f4").reshape(-1, 64)
        options = {"grid": (3000, 1, 1), "block": (64, 1, 1), "shared": {"s": "64xf32"}}
        out = self.compute(body, {"in": x, "out": 0 * x}, dynamic=272, **options)
        assert_array_equal(out, x[:, 63 - (np.arange(64) ^ 1)])

    def test_shuffles(self):
        x = (LANES * 3 + 1).astype("i4")
        cases = {}
        for width in (32, 8):
            first = LANES // width * width
            sources = {"up": LANES - 3, "down": LANES + 3, "bfly": LANES ^ 3, "idx": first + 3}
            for mode, source in sources.items():
                valid = source // width == LANES // width
                limit = (32 - width) << 8 | (0 if mode == "up" else 31)
                op = f"nvvm.shfl.sync {mode} %i-1, %x, %i3, %i{limit}"
                pair = "!llvm.struct<(i32, i1)>"
                cases[f"%r = {op} : i32 -> i32"] = x[np.where(valid, source, LANES)]
                cases[
                    f"""%p = {op} {{return_value_and_is_valid}} : i32 -> {pair}
                    %valid = llvm.extractvalue %p[1] : {pair}
                    %r = arith.extui %valid : i1 to i32"""
                ] = valid
        self.check_rows(cases, x)

    def test_votes_and_reductions(self):
        x = small_integers("i4", 32) * 1000 + 8
        cases = {
            f"%r = nvvm.redux.sync {name} %x, %i-1 : i32 -> i32": value
            for name, value in {
                "add": x.sum(),
                "min": x.min(),
                "max": x.max(),
                "umin": x.view("u4").min(),
                "umax": x.view("u4").max(),
                "and": np.bitwise_and.reduce(x),
                "or": np.bitwise_or.reduce(x),
                "xor": np.bitwise_xor.reduce(x),
            }.items()
        }
        cases["%r = nvvm.match.sync any %i-1, %x : i32 -> i32"] = (x == x[:, None]) @ (1 << LANES)
        for bound in (-9000, 0, 9000):
            votes = x > bound
            vote = f"%p = arith.cmpi sgt, %x, %i{bound} : i32\n"
            cases[vote + "%r = nvvm.vote.sync ballot %i-1, %p -> i32"] = votes @ (1 << LANES)
            answers = {"all": votes.all(), "any": votes.any(), "uni": len(set(votes)) == 1}
            for name, answer in answers.items():
                cases[
                    f"""{vote}%v = nvvm.vote.sync {name} %i-1, %p -> i1
                    %r = arith.extui %v : i1 to i32"""
                ] = answer
        self.check_rows(cases, x)

    def test_barriers_that_vote(self):
        x, cases = np.arange(70, dtype="i4"), {}
        for bound in (0, 40, 70):
            votes = x < bound
            for name, answer in {"and": all, "or": any, "popc": sum}.items():
                row = f"""%p = arith.cmpi slt, %x, %i{bound} : i32
                %vote = arith.extui %p : i1 to i32
                %r = nvvm.barrier #nvvm.reduction<{name}> %vote -> i32"""
                cases[row] = answer(votes)
        self.check_rows(cases, x)

    def test_halves_of_a_warp_work_apart(self):
        row = """%low = arith.cmpi ult, %t, %i16 : i32
        %r = scf.if %low -> i32 {
          %sum = nvvm.redux.sync add %x, %i65535 : i32 -> i32
          scf.yield %sum : i32
        } else {
          %last = nvvm.shfl.sync idx %i-65536, %x, %i31, %i31 : i32 -> i32
          scf.yield %last : i32
        }"""
        self.check_rows({row: np.where(LANES < 16, 120, 31)}, LANES.astype("i4"))

    def test_atomics(self):
        body = """%x = memref.load %in[%bx, %tx] : !in
        %0 = memref.atomic_rmw addf %x, %out[%c0] : (f32, !out) -> f32
        %n = arith.fptosi %x : f32 to i32
        %1 = memref.generic_atomic_rmw %count[%c0] : !count {
        ^bb0(%old: i32):
          %new = arith.subi %old, %n : i32
          memref.atomic_yield %new : i32
        }"""
        x = small_integers("f4", 30000, 32)
        arrays = {"in": x, "count": np.zeros(1, "i4"), "out": np.zeros(1, "f4")}
        assert_array_equal(self.compute(body, arrays, grid=(30000, 1, 1)), [x.sum()])
        assert_array_equal(np.load(self.folder / "count.out.npy"), [-x.sum()])

    def test_printf_keeps_the_order_of_threads(self):
        body = """%x = memref.load %in[%tx] : !in
        gpu.printf "%lld:%02d is %.1f%%\\n", %bx, %t, %x : index, i32, f32"""
        result = self.simulate(body, {"in": np.float32([0.5, 2])}, grid=(2, 1, 1), block=(2, 1, 1))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("0:00 is 0.5%\n0:01 is 2.0%\n1:00 is 0.5%\n1:01 is 2.0%\n", result.stdout)


class Math(TableTest):
    def call_rows(self, names, argument, result):
        """Rows that call libdevice's `names`, and their declarations."""
        listed = ", ".join(["%x"] * (argument.count(",") + 1))
        rows = [f"%r = llvm.call @__nv_{n}({listed}) : ({argument}) -> {result}" for n in names]
        return rows, "\n".join(f"llvm.func @__nv_{n}({argument}) -> {result}" for n in names)

    def test_functions(self):
        names = "sin cos tan atan exp exp2 expm1 log log2 log10 log1p sqrt tanh asinh erf erfc"
        functions = {name: getattr(math, name) for name in names.split()}
        functions |= {"cbrt": np.cbrt, "rint": np.rint, "rsqrt": lambda x: x**-0.5}
        values = [1e-20, 0.001, 0.3, 0.5, 1, 2.5, 3.5, 9.7, 70]
        for dtype, suffix, tolerance in (("f4", "f", 1e-6), ("f8", "", 2e-15)):
            x = np.array(values + [123456.7, 3e30], dtype)
            kind = element_of(x)
            rows, top = self.call_rows([name + suffix for name in functions], kind, kind)
            table = self.tabulate(rows, x, top=top)
            for (name, function), got in zip(functions.items(), table, strict=True):
                count = len(values) if "exp" in name else len(x)
                expected = [function(float(value)) for value in x[:count]]
                assert_allclose(got[:count], expected, tolerance, 1e-44, err_msg=name + suffix)

    def test_directed_rounding(self):
        x = np.random.default_rng(1).uniform(-9, 9, 32).astype("f4")
        exact = x.astype("f8") ** 2
        nearest = exact.astype("f4")
        down = np.where(nearest > exact, np.nextafter(nearest, np.float32(0)), nearest)
        up = np.where(nearest < exact, np.nextafter(nearest, np.float32(99)), nearest)
        modes = ("rn", "rd", "rz", "ru")
        rows, top = self.call_rows([f"fmul_{mode}" for mode in modes], "f32, f32", "f32")
        assert_array_equal(self.tabulate(rows, x, top=top), [nearest, down, down, up])
        rows, top = self.call_rows([f"double2float_{mode}" for mode in modes], "f64", "f32")
        assert_array_equal(self.tabulate(rows, -exact, "f4", top), [-nearest, -up, -down, -down])
        x = np.float32([-2.5, -0.7, 0.5, 1.5, 3e9, -3e9, np.nan])
        rows, top = self.call_rows([f"float2int_{mode}" for mode in modes], "f32", "i32")
        rounded = np.float64([f(np.nan_to_num(x)) for f in (np.rint, np.floor, np.trunc, np.ceil)])
        assert_array_equal(self.tabulate(rows, x, "i4", top), rounded.clip(-(2**31), 2**31 - 1))

    def test_a_nan_becomes_the_least_integer_if_either_type_is_wide(self):
        for name, source, target in (("double2int", "f8", "i4"), ("float2ll", "f4", "i8")):
            x = np.array([np.nan, -2.5], source)
            kinds = element_of(x), element_of(np.zeros(1, target))
            rows, top = self.call_rows([f"{name}_rn"], *kinds)
            assert_array_equal(self.tabulate(rows, x, target, top), [[np.iinfo(target).min, -2]])

    def test_narrow_floats(self):
        x = np.float32([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-11, -0.1, 7e4, np.inf, np.nan])
        bfloats = [1, 1 + 2**-6, 1, -0.10009765625, 70144, np.inf, np.nan]
        with np.errstate(over="ignore"):
            cases = {"f16": x.astype("f2"), "bf16": bfloats}
        rows = {
            f"""%wide = arith.extf %x : f32 to f64
            %narrow = arith.truncf {source} to {kind}
            %r = arith.extf %narrow : {kind} to f32""": expected
            for kind, expected in cases.items()
            for source in ("%x : f32", "%wide : f64")
        }
        self.check_rows(rows, x)


class TensorCores(KernelTest):
    def test_fragments_as_the_ptx_manual_lays_them_out(self):
        g, t = LANES[:, None] >> 2, LANES[:, None] % 4
        # For element i of a lane: the row and the column in A, and the row in B.
        halves = (
            lambda i: (g + 8 * np.isin(i, (2, 3, 6, 7)), t * 2 + (i & 1) + 8 * (i >= 4)),
            lambda i: t * 2 + (i & 1) + 8 * (i >= 2),
        )
        words = (lambda i: (g + 8 * (i % 2), t + 4 * (i >= 2)), lambda i: t + 4 * i)
        octets = (
            lambda i: (g + 8 * (i % 8 >= 4), t * 4 + (i & 3) + 16 * (i >= 8)),
            lambda i: t * 4 + (i & 3) + 16 * (i >= 4),
        )
        for kind, sums, m, k, (in_a, in_b) in (
            ("f16", "f4", 16, 16, halves),
            ("f16", "f2", 16, 16, halves),
            ("f16", "f4", 16, 8, halves),
            ("bf16", "f4", 16, 16, halves),
            ("bf16", "f4", 16, 8, halves),
            ("f32", "f4", 16, 8, words),
            ("f64", "f8", 8, 4, words),
            ("i8", "i4", 16, 32, octets),
        ):
            with self.subTest(kind=kind, sums=sums, k=k):
                a, b, c = (small_integers("f8", *shape) for shape in ((m, k), (k, 8), (m, 8)))
                i = np.arange(m // 4)
                in_c = (g + 8 * (i >= 2), t * 2 + (i & 1))
                fragments = a[in_a(np.arange(m * k // 32))], b[in_b(np.arange(k // 4)), g]
                got = self.multiply(*fragments, c[in_c].astype(sums), kind, m, k)
                assert_array_equal(got, (a @ b + c)[in_c])

    def test_unsigned_narrow_and_saturating_integers(self):
        g, t = LANES[:, None] >> 2, LANES[:, None] % 4
        random = np.random.default_rng(0)
        for kinds, overflow in (
            (("u8", "u8"), "wrapped"),
            (("s8", "u8"), "satfinite"),
            (("u4", "s4"), "wrapped"),
            (("s4", "s4"), "satfinite"),
        ):
            with self.subTest(kinds=kinds):
                width = int(kinds[0][1])
                n, k = 32 // width, 256 // width
                a, b = (
                    random.integers(0, 2**width, shape) - (kind[0] == "s") * 2 ** (width - 1)
                    for kind, shape in zip(kinds, ((16, k), (k, 8)), strict=True)
                )
                c = random.choice([-(2**31), 5, 2**31 - 1], (16, 8))
                i = np.arange(4 * n)
                depth = t * n + i % n
                in_a = a[g + 8 * (i // n % 2), depth + k // 2 * (i >= 2 * n)]
                in_b = b[(depth + k // 2 * (i >= n))[:, : 2 * n], g]
                in_c = (g + 8 * (i[:4] >= 2), t * 2 + i[:4] % 2)
                words = pack(in_a, width), pack(in_b, width), c[in_c].astype("i4")
                got = self.multiply_words(*words, k, kinds, overflow)
                exact = (a @ b + c)[in_c]
                if overflow == "satfinite":
                    exact = exact.clip(-(2**31), 2**31 - 1)
                assert_array_equal(got, exact.astype("i4"))

    def multiply(self, a, b, c, kind, m, k):
        """Takes and gives a row for each lane."""
        if kind == "bf16":
            a, b = (x.astype("f4").view("i4") >> 16 for x in (a, b))
            return self.multiply_words(pack(a, 16), pack(b, 16), c, k, ("bf16", "bf16"))
        a, b = (x.astype(kind[0] + str(int(kind[1:]) // 8)) for x in (a, b))
        arrays, body, types = {"a": a, "b": b, "c": c}, "", []
        for name, x in arrays.items():
            n, element = x.shape[1], element_of(x)
            packed = 2 if name == "c" else max(1, 4 // x.itemsize)
            flat = f"vector<{n}x{element}>"
            types.append(f"vector<{n // packed}x{packed}x{element}>")
            body += f"""%{name}.1 = vector.load %{name}[%tx, %c0] : !{name}, {flat}
            %{name}.2 = vector.shape_cast %{name}.1 : {flat} to {types[-1]}\n"""
        body += f"""%d = nvgpu.mma.sync(%a.2, %b.2, %c.2)
            {{mmaShape = [{m}, 8, {k}]{", tf32Enabled" * (kind == "f32")}}}
            : ({", ".join(types)}) -> {types[-1]}
        %flat = vector.shape_cast %d : {types[-1]} to {flat}
        vector.store %flat, %c[%tx, %c0] : !c, {flat}"""
        return self.compute(body, arrays)

    def multiply_words(self, a, b, c, k, kinds, overflow=None):
        """For the types that nvgpu.mma.sync does not lower."""
        arrays, body, fragments = {"a": a, "b": b, "c": c}, "", ""
        for name, x in arrays.items():
            values = [f"%{name}.{i}" for i in range(x.shape[1])]
            for i, value in enumerate(values):
                body += f"{value} = memref.load %{name}[%tx, %c{i}] : !{name}\n"
            fragments += f" {name.upper()}[{', '.join(values)}]"
        sums = f"!llvm.struct<({', '.join([element_of(c)] * 4)})>"
        extra = f"intOverflowBehavior = #nvvm.mma_int_overflow<{overflow}>," if overflow else ""
        body += f"""%d = nvvm.mma.sync {fragments} {{shape = #nvvm.shape<m = 16, n = 8, k = {k}>,
            {extra}
            layoutA = #nvvm.mma_layout<row>, multiplicandAPtxType = #nvvm.mma_type<{kinds[0]}>,
            layoutB = #nvvm.mma_layout<col>, multiplicandBPtxType = #nvvm.mma_type<{kinds[1]}>}}
            : (i32, i32, {element_of(c)}) -> {sums}"""
        for i in range(4):
            body += f"""\n%d{i} = llvm.extractvalue %d[{i}] : {sums}
            memref.store %d{i}, %c[%tx, %c{i}] : !c"""
        return self.compute(body, arrays)

    def test_ldmatrix(self):
        x = np.arange(256, dtype="f2").reshape(32, 8)
        for count, transposes in itertools.product((1, 2, 4), (False, True)):
            tiles, flat = f"vector<{count}x2xf16>", f"vector<{2 * count}xf16>"
            body = f"""%row = vector.load %in[%tx, %c0] : !in, vector<8xf16>
            vector.store %row, %s[%tx, %c0] : !s, vector<8xf16>
            gpu.barrier
            %m = nvgpu.ldmatrix %s[%tx, %c0]
                {{numTiles = {count} : i32, transpose = {str(transposes).lower()}}} : !s -> {tiles}
            %flat = vector.shape_cast %m : {tiles} to {flat}
            vector.store %flat, %out[%tx, %c0] : !out, {flat}"""
            arrays = {"in": x, "out": np.zeros((32, 2 * count), "f2")}
            out = self.compute(body, arrays, shared={"s": "32x8xf16"})
            for i, matrix in enumerate(x.reshape(4, 8, 8)[:count]):
                expected = matrix.T if transposes else matrix
                assert_array_equal(out[:, 2 * i : 2 * i + 2].reshape(8, 8), expected)

    def test_the_lowering_of_a_contraction(self):
        body = """%zero = arith.constant 0.0 : f16
        scf.for %j = %c0 to %c16 step %c8 {
          %t0 = nvgpu.device_async_copy %a[%tx, %j], %sa[%tx, %j], 8 : !a to !sa
          %t1 = nvgpu.device_async_copy %b[%tx, %j], %sb[%tx, %j], 8 : !b to !sb
        }
        nvvm.cp.async.commit.group
        nvvm.cp.async.wait.group 0
        gpu.barrier
        %x = vector.transfer_read %sa[%c16, %c0], %zero {in_bounds = [true, true]}
            : !sa, vector<16x16xf16>
        %y = vector.transfer_read %sb[%c16, %c8], %zero
            {in_bounds = [true, true], permutation_map = affine_map<(k, n) -> (n, k)>}
            : !sb, vector<8x16xf16>
        %z = vector.transfer_read %c[%c0, %c0], %zero {in_bounds = [true, true]}
            : !c, vector<16x8xf16>
        %d = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
            indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                             affine_map<(m, n, k) -> (m, n)>]}
            %x, %y, %z : vector<16x16xf16>, vector<8x16xf16> into vector<16x8xf16>
        vector.transfer_write %d, %c[%c0, %c0] {in_bounds = [true, true]} : vector<16x8xf16>, !c"""
        (a, b), c = small_integers("f2", 2, 32, 16), small_integers("f2", 16, 8)
        lower = "--convert-vector-to-gpu=use-nvgpu"
        shared = {"sa": "32x16xf16", "sb": "32x16xf16"}
        out = self.compute(body, {"a": a, "b": b, "c": c}, lower, shared=shared)
        assert_array_equal(out, a[16:] @ b[16:, 8:] + c)

    def test_copies_land_at_their_wait(self):
        def observe(row):
            return f"""%v{row} = vector.load %s[%tx, %c0] : !s, vector<12xf32>
            vector.store %v{row}, %out[%c{row}, %tx, %c0] : !out, vector<12xf32>"""

        copy = "nvgpu.device_async_copy %in[%tx, %c{0}], %s[%tx, %c{0}], {1} : !in to !s".format
        body = f"""%0 = {copy(0, "4 {bypassL1}")}
        %1 = {copy(4, 2)}
        nvvm.cp.async.commit.group
        %2 = {copy(6, 1)}
        %3 = {copy(8, "4, %c3")}
        nvvm.cp.async.commit.group
        {observe(0)}
        nvvm.cp.async.wait.group 1
        {observe(1)}
        nvvm.cp.async.wait.group 0
        {observe(2)}"""
        x = np.arange(1, 385, dtype="f4").reshape(32, 12)
        expected = np.full((3, 32, 12), np.nan, "f4")
        expected[1, :, :6], expected[2] = x[:, :6], x
        expected[2, :, 7], expected[2, :, 11] = np.nan, 0
        arrays = {"in": x, "out": np.zeros_like(expected)}
        assert_array_equal(self.compute(body, arrays, shared={"s": "32x12xf32"}), expected)


if __name__ == "__main__":
    unittest.main()
