"""The vulkan config, its outputs, and its device. These need a driver, such as lavapipe."""

import json
import re
import unittest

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


class VulkanTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.kernels = self.write("kernels.yaml", KERNELS_CONFIG)

    def compile(self, text, config="vulkan"):
        """The module's disassembly, and its launch description."""
        binary = self.folder / "k.spv"
        output_of("graft-opt", f"--config={config}", "-o", binary, stdin=text)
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


if __name__ == "__main__":
    unittest.main()
