"""What the code for NVIDIA and AMD says of shared memory, of precision and of grids."""

import json
import unittest

import numpy as np
from harness import output_of, run
from kernels import SHARED, KernelTest, launch

ONE = np.zeros(1, "f4")
# Two views of one memory, whose indices are equal, though the compiler cannot know that.
OVERWRITE = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
    %again = gpu.dynamic_shared_memory : memref<?xi8, {SHARED}>
    %d = memref.view %bytes[%c0][] : memref<?xi8, {SHARED}> to !s
    %e = memref.view %again[%c0][] : memref<?xi8, {SHARED}> to !s
    %one = arith.constant 1.0 : f32
    %two = arith.constant 2.0 : f32
    %value = memref.load %a[%c0] : !a
    %n = arith.fptosi %value : f32 to i32
    %zero = arith.index_cast %n : i32 to index
    memref.store %one, %s[%tx] : !s
    memref.store %one, %d[%tx] : !s
    memref.store %two, %e[%zero] : !s
    %x = memref.load %d[%tx] : !s
    %y = memref.load %s[%zero] : !s
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %a[%c0] : !a"""
BOTH_KINDS = {"block": (1, 1, 1), "shared": {"s": "3xf32"}, "dynamic": 64}


def roots(element):
    tensor = f"tensor<64x{element}>"
    return f"""func.func @roots_{element}(%a: {tensor}) -> ({tensor}, {tensor}, {tensor}) {{
      %root = math.sqrt %a : {tensor}
      %one = arith.constant dense<1.0> : {tensor}
      %quotient = arith.divf %one, %root : {tensor}
      %reciprocal = math.rsqrt %a : {tensor}
      return %root, %quotient, %reciprocal : {tensor}, {tensor}, {tensor}
    }}\n"""


class GpuCode(KernelTest):
    def compile(self, payload, config, kind):
        """The code, and the kernels of the launch description."""
        path = self.folder / "k.out"
        result = run("graft-opt", f"--config={config}", f"--emit={kind}", "-o", path, stdin=payload)
        if "; install " in result.stderr:
            self.skipTest(result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)
        return path.read_text(), json.loads(path.with_suffix(".json").read_text())["kernels"]

    def test_an_alloca_in_shared_memory_is_the_blocks(self):
        body = """%s = memref.alloca() : memref<32xi32, 3>
          memref.store %t, %s[%tx] : memref<32xi32, 3>
          gpu.barrier
          %other = arith.subi %c31, %tx : index
          %x = memref.load %s[%other] : memref<32xi32, 3>
          memref.store %x, %a[%tx] : !a"""
        result = self.compute(body, {"a": np.zeros(32, "i4")})
        np.testing.assert_array_equal(result, np.arange(32)[::-1])

    def test_an_alloca_in_a_loop(self):
        body = """scf.for %n = %c0 to %tx step %c1 {
            %s = memref.alloca() : memref<32xi32>
            scf.for %k = %c0 to %c32 step %c1 { memref.store %t, %s[%k] : memref<32xi32> }
            %x = memref.load %s[%n] : memref<32xi32>
            memref.store %x, %a[%tx] : !a
          }"""
        result = self.compute(body, {"a": np.zeros(32, "i4")})
        np.testing.assert_array_equal(result, np.arange(32))

    def test_accesses_to_dynamic_shared_memory_may_alias(self):
        self.assertEqual(self.compute(OVERWRITE, {"a": ONE}, **BOTH_KINDS), [3])

    def test_dynamic_shared_memory_follows_the_static_kind(self):
        payload = launch(OVERWRITE, {"a": ONE}, **BOTH_KINDS)
        for config, kind, declaration in (
            ("cuda", "ptx", r"\.extern \.shared \.align 16 \.b8 \w+\[\];"),
            ("rocm", "llvm", r"= external .*addrspace\(3\) global \[0 x i8\], align 16"),
        ):
            code, (kernel,) = self.compile(payload, config, kind)
            self.assertRegex(code, declaration)
            self.assertEqual(kernel["shared_bytes"], 16 + 64)

    def test_too_much_static_shared_memory(self):
        body = "%x = memref.load %s[%tx] : !s\nmemref.store %x, %a[%c0] : !a"
        payload = launch(body, {"a": ONE}, shared={"s": "12289xf32"})
        flags = ["graft-opt", "--config=cuda", "--emit=ptx"]
        self.assert_fails(run(*flags, stdin=payload), "<stdin>:", "at most 49152", "got 49156")
        output_of(*flags, "--set=chip=sm_90a", stdin=payload)

    def test_transposes_keep_within_static_shared_memory(self):
        tensor, inputs = "tensor<64x64xf64>", range(6)
        maps = ["affine_map<(i, j) -> (j, i)>"] * 6 + ["affine_map<(i, j) -> (i, j)>"]
        payload = f"""func.func @f({", ".join(f"%t{i}: {tensor}" for i in inputs)}) -> {tensor} {{
          %e = tensor.empty() : {tensor}
          %r = linalg.generic
              {{indexing_maps = [{", ".join(maps)}], iterator_types = ["parallel", "parallel"]}}
              ins({", ".join(f"%t{i}" for i in inputs)} : {", ".join([tensor] * 6)})
              outs(%e : {tensor}) {{
          ^bb0(%s0: f64, {", ".join(f"%x{i}: f64" for i in inputs)}):
            {" ".join(f"%s{i + 1} = arith.addf %s{i}, %x{i} : f64" for i in range(5))}
            linalg.yield %s5 : f64
          }} -> {tensor}
          return %r : {tensor}
        }}"""
        (kernel,) = self.compile(payload, "cuda", "ptx")[1]
        self.assertIn(kernel["shared_bytes"], range(1, 49153))

    def test_roots_are_correctly_rounded(self):
        payload = "".join(map(roots, ("f16", "bf16", "f32", "f64")))
        ptx = self.compile(payload, "cuda", "ptx")[0]
        self.assertIn("sqrt.rn.f32", ptx)
        self.assertNotRegex(ptx, r"\.(approx|full|ftz)\b")
        ir = self.compile(payload, "rocm", "llvm")[0]
        self.assertIn("@llvm.sqrt.f32", ir)
        self.assertNotRegex(ir, r"amdgcn\.(rsq|sqrt|rcp)|!fpmath|\bafn\b")

    def test_a_kernel_takes_a_buffer_with_empty_rows(self):
        payload = """func.func @f(%a: tensor<17x0xi8>) -> tensor<22x2xi8> {
          %seven = arith.constant 7 : i8
          %r = tensor.pad %a low[3, 0] high[2, 2] {
          ^bb0(%i: index, %j: index):
            tensor.yield %seven : i8
          } : tensor<17x0xi8> to tensor<22x2xi8>
          return %r : tensor<22x2xi8>
        }"""
        source, output = self.write("f.mlir", payload), self.folder / "r.npy"
        for flags in (["--config=cuda", "--device=sim"], ["--config=vulkan"]):
            output_of("graft-run", source, *flags, f"--output={output}")
            np.testing.assert_array_equal(np.load(output), np.full((22, 2), 7))
        self.compile(payload, "rocm", "llvm")

    def test_a_long_copy_keeps_within_the_grid_of_amd(self):
        buffer = f"memref<{2**32 + 1}xi8>"
        payload = f"""func.func @f(%a: {buffer}, %b: {buffer}) {{
          memref.copy %a, %b : {buffer} to {buffer}
          return
        }}"""
        (kernel,) = self.compile(payload, "rocm", "llvm")[1]
        self.assertLess(kernel["grid"][0] * kernel["block"][0], 2**32)


if __name__ == "__main__":
    unittest.main()
