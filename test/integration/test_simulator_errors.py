"""The simulator catches and names what would go wrong on a GPU."""

import unittest

import numpy as np
from harness import EXAMPLE, run
from kernels import CONFIG, SHARED, KernelTest, launch

X = np.arange(32, dtype="f4")
ONE = "%one = arith.constant 1.0 : f32\n"


class Memory(KernelTest):
    def test_a_write_out_of_bounds_is_named_for_the_first_block(self):
        body = f"""{ONE}%first = arith.muli %bx, %c32 : index
        %i = arith.addi %first, %tx : index
        memref.store %one, %out[%i] : !out"""
        arrays = {"in": X, "out": np.zeros(2_000_005, "f4")}
        self.assert_fails(
            self.simulate(body, arrays, grid=(70000, 1, 1)),
            self.place_of("memref.store"),
            "kernel 'f_kernel', block (62500, 0, 0), thread (5, 0, 0): write out of bounds: "
            "4 bytes at offset 8000020 of argument 1, which has 8000020 bytes",
        )

    def test_every_kind_of_access_and_of_memory(self):
        copy = "%x = memref.load {}\nmemref.store %x, %a[%tx] : !a".format
        mask = """%mask = vector.create_mask %tx : vector<4xi1>
        %v = arith.constant dense<1.0> : vector<4xf32>
        %steps = arith.constant dense<[0, 1, 20, 40]> : vector<4xi32>\n"""
        local = "memref<8xf32>"
        cases = {
            "%i = arith.subi %tx, %c1 : index\n" + copy("%b[%i] : !b"): (
                "thread (0, 0, 0): read out of bounds: 4 bytes at offset -4 of argument 1"
            ),
            "memref.store %one, %s[%tx] : !s\ngpu.barrier\n" + copy("%s[%c0] : !s"): (
                "write out of bounds: 4 bytes at offset 120 of the shared buffer 's'"
            ),
            f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
            %d = memref.view %bytes[%c0][] : memref<?xi8, {SHARED}> to !s
            memref.store %one, %d[%tx] : !s
            gpu.barrier
            {copy("%d[%c0] : !s")}""": "offset 64 of the dynamic shared memory, which has 64",
            f"""%l = memref.alloca() : {local}
            memref.store %one, %l[%tx] : {local}
            {copy(f"%l[%c0] : {local}")}""": "offset 32 of a local buffer, which has 32 bytes",
            """%odd = arith.trunci %t : i32 to i1
            %either = arith.select %odd, %a, %b : !a
            %i = arith.addi %tx, %c1 : index
            memref.store %one, %either[%i] : !a""": "offset 128 of argument 0",
            mask + "vector.maskedstore %a[%c30], %mask, %v : !a, vector<4xi1>, vector<4xf32>": (
                "thread (3, 0, 0): write out of bounds: 4 bytes at offset 128"
            ),
            f"""{mask}%w = vector.gather %b[%c0][%steps], %mask, %v
                : !b, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
            vector.store %w, %a[%c0] : !a, vector<4xf32>""": (
                "thread (4, 0, 0): read out of bounds: 4 bytes at offset 160"
            ),
            "%0 = memref.atomic_rmw addf %one, %a[%nx] : (f32, !a) -> f32": "offset 128",
            "%0 = nvgpu.device_async_copy %a[%tx], %s[%tx], 1 : !a to !s": (
                "offset 120 of the shared buffer 's'"
            ),
            "%0 = nvgpu.device_async_copy %a[%tx], %s[%c0], 4 : !a to !s": (
                "misaligned read: 16 bytes at offset 4 of argument 0"
            ),
            """%v = vector.load %b[%tx] {alignment = 16} : !b, vector<4xf32>
            vector.store %v, %a[%c0] : !a, vector<4xf32>""": "is a multiple of 16",
            """%m = nvgpu.ldmatrix %s[%tx] {numTiles = 1 : i32, transpose = false}
                : !s -> vector<1x1xf32>
            %x = vector.extract %m[0, 0] : f32 from vector<1x1xf32>
            memref.store %x, %a[%tx] : !a""": "thread (1, 0, 0): misaligned read: 16 bytes",
        }
        for body, message in cases.items():
            with self.subTest(message):
                options = {"shared": {"s": "30xf32"}, "dynamic": 64}
                self.assert_fails(self.simulate(ONE + body, {"a": X, "b": X}, **options), message)

    def test_copies_and_fills(self):
        pointers = "".join(
            f"""%{x}.1 = memref.extract_aligned_pointer_as_index %{x} : !{x} -> index
            %{x}.2 = arith.index_cast %{x}.1 : index to i64
            %{x}.p = llvm.inttoptr %{x}.2 : i64 to !llvm.ptr\n"""
            for x in "ab"
        )
        body = pointers + "%n = arith.muli %t, %i4 : i32\n%byte = arith.constant 1 : i8\n"
        copy = """"llvm.intr.memcpy"({}, {}, %n) {{isVolatile = false}}
            : (!llvm.ptr, !llvm.ptr, i32) -> ()""".format
        fill = (
            '"llvm.intr.memset"(%b.p, %byte, %n) {isVolatile = false} : (!llvm.ptr, i8, i32) -> ()'
        )
        for op, verb in (
            (copy("%a.p", "%b.p"), "read"),
            (copy("%b.p", "%a.p"), "write"),
            (fill, "write"),
        ):
            self.assert_fails(
                self.simulate(body + op, {"a": X, "b": X[:8]}),
                f"thread (9, 0, 0): {verb} out of bounds: 1 bytes at offset 32 of argument 1",
            )

    def test_a_write_to_a_tensor_argument(self):
        body = ONE + "memref.store %one, %a[%tx] : !a"
        source = launch(body, {"a": X}).replace(
            "(%a: !a) {",
            """(%x: tensor<32xf32>) {
            %a = bufferization.to_buffer %x : tensor<32xf32> to !a""",
        )
        flags = (f"--config={CONFIG}", "--device=sim")
        self.assert_fails(
            run("graft-run", self.write("in.mlir", source), *flags),
            "write to read-only memory: 4 bytes at offset 0 of argument 0",
        )

    def test_elements_that_a_mask_leaves_out_may_lie_outside(self):
        body = """%left = arith.subi %c32, %tx : index
        %mask = vector.create_mask %left : vector<4xi1>
        %zeros = arith.constant dense<0.0> : vector<4xf32>
        %v = vector.maskedload %in[%tx], %mask, %zeros
            : !in, vector<4xi1>, vector<4xf32> into vector<4xf32>
        vector.store %v, %out[%tx, %c0] : !out, vector<4xf32>"""
        out = self.compute(body, {"in": X, "out": np.ones((40, 4), "f4")}, block=(40, 1, 1))
        np.testing.assert_array_equal(out, [np.pad(X, (0, 12))[i : i + 4] for i in range(40)])


class Barriers(KernelTest):
    def test_a_removed_barrier_is_a_race(self):
        flags = ("--device=sim", "--check")
        mapped = run("graft-opt", EXAMPLE, "--config=cuda", "--stop-after=map").stdout
        self.assertIn("gpu.barrier", mapped)
        self.assertEqual(run("graft-run", EXAMPLE, "--config=cuda", *flags).returncode, 0)
        self.write(
            "erase.mlir",
            """module attributes {transform.with_named_sequence} {
              transform.named_sequence @__transform_main(%root: !transform.any_op) {
                %all = transform.structured.match ops{["gpu.barrier"]} in %root
                    : (!transform.any_op) -> !transform.any_op
                transform.test_emit_remark_and_erase_operand %all, "erased" : !transform.any_op
                transform.yield
              }
            }""",
        )
        config = self.write(
            "racy.yaml",
            "{version: 1, extends: cuda, pipeline: [{after: map, schedule: erase.mlir}]}",
        )
        result = run("graft-run", EXAMPLE, f"--config={config}", *flags)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn("race", result.stderr)

    def test_threads_that_do_not_meet(self):
        branch = """%low = arith.cmpi ult, %t, %i20 : i32
        scf.if %low {{ {} }} else {{
        {} }}""".format
        shuffle = """%y, %valid = gpu.shuffle xor %one, %i1, %i32 : f32
        memref.store %y, %a[%tx] : !a"""
        cases = {
            branch("gpu.barrier", ""): (
                "thread (0, 0, 0): not every thread reaches this barrier: "
                "thread (20, 0, 0) has exited"
            ),
            "scf.for %i = %c0 to %tx step %c1 { gpu.barrier }": "thread (0, 0, 0) has exited",
            branch(
                "gpu.barrier\nmemref.store %one, %a[%tx] : !a",
                "memref.store %one, %a[%tx] : !a\ngpu.barrier",
            ): "thread (20, 0, 0) waits at another barrier, on line",
            branch(shuffle, "gpu.barrier"): (
                "not every lane reaches this shfl.sync.bfly.b32: "
                "thread (20, 0, 0) waits at a barrier"
            ),
            "nvvm.bar.warp.sync %i255 : i32": "lane 8 is not in the mask 0x000000ff",
        }
        for body, message in cases.items():
            with self.subTest(message):
                self.assert_fails(self.simulate(ONE + body, {"a": X}), message)


class Refusals(KernelTest):
    def test_assert(self):
        body = '%fits = arith.cmpi ult, %t, %i7 : i32\ncf.assert %fits, "too far"'
        self.assert_fails(
            self.simulate(body, {"a": X}), "thread (7, 0, 0): assertion failed: too far"
        )

    def test_what_it_lacks_is_named(self):
        for op, name in {
            "nvvm.read.ptx.sreg.smid : i32": "instruction '%smid', on line",
            'llvm.inline_asm "fns.b32 $0, $1, 0, 1;", "=r,r" %t : (i32) -> i32': "'fns.b32'",
            'llvm.inline_asm "add.odd.s32 $0, $1, 1;", "=r,r" %t : (i32) -> i32': "'add.odd.s32'",
        }.items():
            body = f"%x = {op}\nmemref.store %x, %a[%tx] : !a"
            result = self.simulate(body, {"a": X.astype("i4")})
            self.assert_fails(result, "the simulator lacks", name, self.place_of(op))

    def test_limits(self):
        body = ONE + "memref.store %one, %a[%c0] : !a"
        for options, limit in (
            ({"block": (64, 32, 1)}, 1024),
            ({"block": (1, 1, 65)}, 64),
            ({"grid": (1, 65536, 1)}, 65535),
            ({"dynamic": 200000}, 163 * 1024),
        ):
            with self.subTest(options):
                self.assert_fails(self.simulate(body, {"a": X}, **options), limit)


if __name__ == "__main__":
    unittest.main()
