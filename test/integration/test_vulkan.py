"""The vulkan config, its outputs, and its device. These need a driver, such as lavapipe."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import EXAMPLE, FolderTest, output_of, run

KERNELS_CONFIG = """version: 1
pipeline:
  - passes: gpu-launch-sink-index-computations,gpu-kernel-outlining,
      gpu.module(expand-strided-metadata,lower-affine)
target: {kind: vulkan}
emit: spirv
"""


def elementwise(shape, element, body, scalars=""):
    tensor = f"tensor<{shape}x{element}>"
    return f"""func.func @f(%x: {tensor}{scalars}) -> {tensor} {{
      %y = linalg.map ins(%x : {tensor}) outs(%x : {tensor}) (%a: {element}, %out: {element}) {{
        {body}
        linalg.yield %r : {element}
      }}
      return %y : {tensor}
    }}"""


def kernel(arguments, body, blocks=1, threads=1):
    """A function of one launch, in which %b is the block and %t the thread."""
    return f"""func.func @f({arguments}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %blocks = arith.constant {blocks} : index
      %threads = arith.constant {threads} : index
      gpu.launch blocks(%b, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
                 threads(%t, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {{
        {body}
        gpu.terminator
      }}
      return
    }}"""


def recurrence(steps):
    return elementwise(
        3,
        "i32",
        f"""%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %three = arith.constant 3 : i32
        %end = arith.constant {steps} : i32
        %r = scf.for %i = %zero to %end step %one iter_args(%s = %a) -> i32 : i32 {{
          %p = arith.muli %s, %three : i32
          %n = arith.xori %p, %i : i32
          scf.yield %n : i32
        }}""",
    )


def embedding(reduces):
    """Looks up rows as torch-mlir does. Their sums assert within a loop."""
    result = "tensor<16xi32>" if reduces else "tensor<16x32xi32>"
    return f"""func.func @f(%w: tensor<100x32xi32>, %ids: tensor<16xi64>, %row: tensor<32xi32>)
        -> {result} {{
      %rows = arith.constant 100 : i64
      %zero = arith.constant 0 : i64
      %init = arith.constant dense<0> : {result}
      %r = linalg.generic {{
          indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>,
                           affine_map<(i, j) -> ({"i" if reduces else "i, j"})>],
          iterator_types = ["parallel", "{"reduction" if reduces else "parallel"}"]}}
          ins(%ids, %row : tensor<16xi64>, tensor<32xi32>) outs(%init : {result}) {{
      ^bb0(%id: i64, %factor: i32, %old: i32):
        %below = arith.cmpi slt, %id, %rows : i64
        cf.assert %below, "too large"
        %above = arith.cmpi sge, %id, %zero : i64
        cf.assert %above, "negative"
        %i = arith.index_cast %id : i64 to index
        %j = linalg.index 1 : index
        %value = tensor.extract %w[%i, %j] : tensor<100x32xi32>
        %term = arith.muli %value, %factor : i32
        %new = arith.addi %old, %term : i32
        linalg.yield %new : i32
      }} -> {result}
      return %r : {result}
    }}"""


class VulkanTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.kernels = self.write("kernels.yaml", KERNELS_CONFIG)

    def compile(self, text, config="vulkan", *flags):
        """The module's disassembly, and its launch description."""
        binary = self.folder / "k.spv"
        output_of("graft-opt", f"--config={config}", *flags, "-o", binary, stdin=text)
        output_of("spirv-val", "--target-env", "vulkan1.1", binary)
        return output_of("spirv-dis", binary), json.loads((self.folder / "k.json").read_text())

    def execute(self, text, *flags, config="vulkan", env=None):
        payload = self.write("p.mlir", text)
        return run("graft-run", payload, f"--config={config}", *flags, env=env, cwd=self.folder)

    def check(self, text, *flags, **options):
        result = self.execute(text, "--check", *flags, **options)
        self.assertEqual(result.returncode, 0, result.stderr)

    def update(self, text, array):
        """What a function of one launch leaves in its only buffer."""
        self.compile(text, self.kernels)
        np.save(self.folder / "x.npy", array)
        result = self.execute(text, "--input=x.npy", "--output=y.npy", config=self.kernels)
        self.assertEqual(result.returncode, 0, result.stderr)
        return np.load(self.folder / "y.npy")

    def compute(self, text, arrays, *flags, **options):
        """The outcome of a run that leaves its first output in y.npy."""
        for i, array in enumerate(arrays):
            np.save(self.folder / f"{i}.npy", array)
        inputs = [f"--input={i}.npy" for i in range(len(arrays))]
        return self.execute(text, *inputs, "--output=y.npy", *flags, **options)

    def assert_gives(self, result, expected):
        self.assertEqual(result.returncode, 0, result.stderr)
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), expected)


class Kernels(VulkanTest):
    def test_example_needs_no_optional_feature(self):
        code, description = self.compile(EXAMPLE.read_text())
        first = (self.folder / "k.spv").read_bytes()
        self.assertEqual(
            re.findall(r"OpCapability (\w+)", code), ["Shader", "SignedZeroInfNanPreserve"]
        )
        self.assertEqual(description["target"]["features"], [])
        for launch in description["kernels"]:
            self.assertIn(f'"{launch["name"]}"', code)
            self.assertLessEqual(launch["shared_bytes"], 16384)
            self.assertLessEqual(np.prod(launch["block"]), 128)
        self.compile(EXAMPLE.read_text())
        self.assertEqual((self.folder / "k.spv").read_bytes(), first)

    def test_scalars_are_push_constants(self):
        text = elementwise(
            5,
            "i8",
            """%n = arith.fptosi %d : f64 to i8
            %h = arith.fptosi %half : f16 to i8
            %s = arith.addi %a, %n : i8
            %r = arith.select %flag, %s, %h : i8""",
            scalars=", %flag: i1, %d: f64, %half: f16",
        )
        code, description = self.compile(text)
        self.assertEqual(
            description["target"]["features"],
            ["shaderFloat64", "storageBuffer8BitAccess"],
        )
        (launch,) = description["kernels"]
        for key, decoration in (("binding", "Binding"), ("push_constant_offset", "Offset")):
            places = {argument[key] for argument in launch["arguments"] if key in argument}
            self.assertEqual(places, set(map(int, re.findall(rf" {decoration} (\d+)", code))))
        self.assertGreaterEqual(launch["push_constant_bytes"], 16)
        for flag in (0, 1):
            self.check(text, "--input=random", f"--input={flag}", "--input=-9.5", "--input=3")

    def test_dynamic_and_empty_tensors(self):
        text = elementwise("?x3", "bf16", "%r = arith.mulf %a, %a : bf16")
        self.compile(text)
        for shape in ("301x3", "0x3"):
            self.check(text, f"--input=random:{shape}")
        nothing = elementwise(0, "f32", "%r = math.exp %a : f32")
        self.compile(nothing)
        self.check(nothing)

    def test_long_loops_are_not_cut_short(self):
        self.check(recurrence(1_100_003))

    def test_endless_work_is_not_silently_wrong(self):
        body = """%one = arith.constant 1 : i32
        %r:2 = scf.while (%n = %end, %s = %a) : (i32, i32) -> (i32, i32) {
          %more = arith.cmpi sgt, %n, %one : i32
          scf.condition(%more) %n, %s : i32, i32
        } do {
        ^bb0(%n: i32, %s: i32):
          %less = arith.subi %n, %one : i32
          %sum = arith.addi %s, %n : i32
          scf.yield %less, %sum : i32, i32
        }"""
        text = elementwise(3, "i32", body, ", %end: i32").replace("yield %r :", "yield %r#1 :")
        lavapipe = {"GRAFT_VULKAN_DEVICE": "llvmpipe"}
        self.check(text, "--input=random", "--input=60000", env=lavapipe)
        result = self.execute(text, "--input=random", "--input=70000", env=lavapipe)
        self.assert_fails(result, "p.mlir:", "65535 iterations")

    def test_long_grid_is_folded(self):
        body = """%v = arith.index_cast %b : index to i32
        memref.store %v, %x[%b] : memref<70002xi32>"""
        text = kernel("%x: memref<70002xi32>", body, blocks=70001)
        self.assertEqual(self.compile(text, self.kernels)[1]["kernels"][0]["grid"], [35001, 2, 1])
        got = self.update(text, np.full(70002, -1, np.int32))
        np.testing.assert_array_equal(got, [*range(70001), -1])

    def test_threads_share_bytes_through_a_barrier(self):
        shared = "memref<64xi8, #gpu.address_space<workgroup>>"
        body = f"""%s = memref.alloca() : {shared}
        %v = memref.load %x[%t] : memref<64xi8>
        memref.store %v, %s[%t] : {shared}
        gpu.barrier
        %other = affine.apply affine_map<(t) -> (63 - t)>(%t)
        %w = memref.load %s[%other] : {shared}
        memref.store %w, %x[%t] : memref<64xi8>"""
        x = np.arange(-32, 32, dtype=np.int8)
        got = self.update(kernel("%x: memref<64xi8>", body, threads=64), x)
        np.testing.assert_array_equal(got, x[::-1])

    def test_vectors_and_views(self):
        view = "memref<2x3xf32, strided<[6, 2], offset: 7>>"
        body = f"""%view = memref.subview %x[1, 1] [2, 3] [1, 2] : memref<6x6xf32> to {view}
        %pad = arith.constant -1.0 : f32
        %v = vector.transfer_read %view[%c0, %c0], %pad : {view}, vector<3x3xf32>
        %turned = vector.transpose %v, [1, 0] : vector<3x3xf32> to vector<3x3xf32>
        %row = vector.extract %turned[%sx] : vector<3xf32> from vector<3x3xf32>
        %outer = vector.outerproduct %row, %row, %turned : vector<3xf32>, vector<3xf32>
        %sums = vector.multi_reduction <add>, %outer, %row [0] : vector<3x3xf32> to vector<3xf32>
        %mixed = vector.shuffle %sums, %row [2, 0, 4] : vector<3xf32>, vector<3xf32>
        %all = vector.insert %mixed, %outer[2] : vector<3xf32> into vector<3x3xf32>
        %mask = vector.create_mask %c1, %c1 : vector<3x3xi1>
        %kept = arith.select %mask, %v, %all : vector<3x3xi1>, vector<3x3xf32>
        %c3 = arith.constant 3 : index
        %c4 = arith.constant 4 : index
        vector.transfer_write %kept, %x[%c3, %c4] : vector<3x3xf32>, memref<6x6xf32>"""
        x = np.arange(36, dtype=np.float32).reshape(6, 6)
        got = self.update(kernel("%x: memref<6x6xf32>", body), x)
        v = np.vstack([x[1:3, 1::2], [-1] * 3])
        row = v.T[1]
        outer = np.outer(row, row) + v.T
        sums = outer.sum(0) + row
        outer[2], outer[0, 0] = (sums[2], sums[0], row[1]), v[0, 0]
        x[3:, 4:] = outer[:, :2]
        np.testing.assert_array_equal(got, x)

    def test_assertions_are_reported_through_a_status(self):
        table, row = np.arange(3200, dtype="i4").reshape(100, 32), np.ones(32, "i4")
        for reduces in (False, True):
            text, ids = embedding(reduces), np.arange(16) * 6
            description = self.compile(text)[1]
            self.assertEqual(description["target"]["assertions"], ["too large", "negative"])
            self.assertIn("robustBufferAccess", description["target"]["features"])
            launch = description["kernels"][-1]
            status = launch["arguments"][launch["status_argument"]]
            self.assertEqual((status["kind"], status["shape"]), ("constant", [1]))
            constants = description["functions"][0]["constants"]
            self.assertEqual(constants[status["index"]]["base64"], "AAAAAA==")
            expected = table[ids].sum(1) if reduces else table[ids]
            self.assert_gives(self.compute(text, [table, ids, row]), expected)
            for ids[5], message in ((2**24, "too large"), (-1, "negative")):
                line = text[: text.index(message)].count("\n") + 1
                result = self.compute(text, [table, ids, row])
                self.assert_fails(result, f"p.mlir:{line}:", f"assertion failed: {message}")

    def test_a_thread_that_fails_still_reaches_the_barrier(self):
        body = """%ok = memref.load %x[%t] : memref<64xi1>
        cf.assert %ok, "not ok"
        gpu.barrier"""
        text = kernel("%x: memref<64xi1>", body, threads=64)
        self.assertEqual(self.compile(text, self.kernels)[0].count("OpReturn"), 1)
        result = self.compute(text, [np.arange(64) != 40], config=self.kernels)
        self.assert_fails(result, "assertion failed: not ok")

    def test_what_cannot_be_lowered_is_named(self):
        atomic = """%v = arith.constant 1.0 : f32
        %old = memref.atomic_rmw addf %v, %x[] : (f32, memref<f32>) -> f32"""
        cases = [
            (kernel("%x: memref<f32>", atomic), self.kernels, [":9:", "'memref.atomic_rmw'"]),
            (elementwise(4, "i128", "%r = arith.muli %a, %a : i128"), "vulkan", ["i128"]),
            (elementwise(2**30, "f32", "%r = arith.mulf %a, %a : f32"), "vulkan", ["4 GiB"]),
        ]
        for text, config, words in cases:
            result = run("graft-opt", f"--config={config}", "-o", self.folder / "k.spv", stdin=text)
            self.assert_fails(result, "<stdin>:", "SPIR-V", *words)
            self.assertFalse((self.folder / "k.spv").exists())

    def test_limits_of_the_device(self):
        body = "memref.store %t, %x[] : memref<index>"
        result = self.execute(kernel("%x: memref<index>", body, threads=4096), config=self.kernels)
        self.assert_fails(result, "maxComputeWorkGroupInvocations of 4096")

    def test_choice_of_device(self):
        text = elementwise(4, "f32", "%r = arith.negf %a : f32")
        self.check(text, "--bench", "--repeat=2", env={"GRAFT_VULKAN_DEVICE": 0})
        result = self.execute(text, env={"GRAFT_VULKAN_DEVICE": "abacus"})
        self.assert_fails(result, "'abacus'", "0 ('")
        missing = self.folder / "missing.json"
        result = self.execute(text, env={"VK_DRIVER_FILES": missing, "VK_ICD_FILENAMES": missing})
        self.assert_fails(result, "no Vulkan driver", "lavapipe")


class LeastDevice(VulkanTest):
    """Runs on a device that has no more than Vulkan asks of every one."""

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        loader = output_of("clang", "-print-file-name=libvulkan.so.1").strip()
        source = Path(__file__).with_name("Inputs") / "least_vulkan.c"
        flags = ["-shared", "-fPIC", f'-DLOADER="{loader}"', "-o", folder / "libvulkan.so.1"]
        output_of("clang", source, *flags)
        cls.env = {"LD_LIBRARY_PATH": folder}

    def test_nans_need_not_be_preserved(self):
        text, x = elementwise(4, "f32", "%r = arith.mulf %a, %a : f32"), np.arange(4, dtype="f4")
        result = self.compute(text, [x], env=self.env)
        self.assert_fails(result, "InfNanPreserveFloat32", "--set=preserve_nans=0")
        self.assert_gives(self.compute(text, [x], "--set=preserve_nans=0", env=self.env), x * x)
        code, description = self.compile(text, "vulkan", "--set=preserve_nans=0")
        self.assertNotIn("InfNanPreserve", code)
        self.assertEqual(description["target"]["properties"], [])
        result = run("graft-opt", "--config=vulkan", "--set=preserve_nans=2", stdin=text)
        self.assert_fails(result, "expected 0 or 1 for preserve_nans, got '2'")

    def test_long_copy(self):
        text = """func.func @f(%a: memref<?xi8>, %b: memref<?xi8>) {
          memref.copy %b, %a : memref<?xi8> to memref<?xi8>
          return
        }"""
        x = np.random.default_rng(1).integers(1, 100, 65535 * 128 + 1000, "i1")
        result = self.compute(text, [0 * x, x], "--output=b.npy", env=self.env)
        self.assert_gives(result, x)

    def test_many_dynamic_extents(self):
        tensor, inputs = "tensor<?x?x?x?xi32>", range(8)
        sums = "".join(f"%s{i} = arith.addi %s{i - 1}, %t{i} : {tensor}\n" for i in inputs[1:])
        arguments = ", ".join(f"%t{i}: {tensor}" for i in inputs).replace("%t0", "%s0")
        text = f"func.func @f({arguments}) -> {tensor} {{ {sums} return %s7 : {tensor} }}"
        self.compile(text)
        arrays = np.random.default_rng(1).integers(0, 100, (8, 2, 3, 4, 5), "i4")
        self.assert_gives(self.compute(text, arrays, env=self.env), arrays.sum(0))

    def test_many_scalars_of_every_type(self):
        types = ["f32"] * 32 + ["i1", "i8", "f16", "i64", "f32", "f64"]
        body = "%s0 = arith.addf %a, %a : f32\n"
        for i, kind in enumerate(types):
            cast = {"i1": "uitofp", "f16": "extf", "f32": "bitcast", "f64": "truncf"}.get(kind)
            body += f"%y{i} = arith.{cast or 'sitofp'} %x{i} : {kind} to f32\n"
            body += f"%s{i + 1} = arith.addf %s{i}, %y{i} : f32\n"
        scalars = "".join(f", %x{i}: {kind}" for i, kind in enumerate(types))
        text = elementwise(2, "f32", body.replace(f"%s{len(types)}", "%r"), scalars)
        self.compile(text)
        values = [*np.arange(32, dtype="f4"), np.bool_(1), np.int8(-100), np.float16(0.5)]
        values += [np.int64(-1000), np.float32(0.25), np.float64(4096)]
        arrays = [np.zeros(2, "f4"), *values]
        result = self.compute(text, arrays, "--set=preserve_nans=0", env=self.env)
        self.assert_gives(result, [sum(map(float, values))] * 2)

    def test_grids_of_your_own(self):
        text = """func.func @f(%x: memref<?x2xi32>) {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %n = memref.dim %x, %c0 : memref<?x2xi32>
          gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %n, %gz = %c1)
                     threads(%t, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
            %row = gpu.global_id y
            %sum = arith.addi %row, %gy : index
            %v = arith.index_cast %sum : index to i32
            memref.store %v, %x[%by, %bx] : memref<?x2xi32>
            gpu.terminator
          }
          return
        }"""
        self.compile(text)
        result = self.compute(text, [np.zeros((70000, 2), "i4")], env=self.env)
        self.assert_gives(result, np.arange(70000, 140000).repeat(2).reshape(-1, 2))


if __name__ == "__main__":
    unittest.main()
