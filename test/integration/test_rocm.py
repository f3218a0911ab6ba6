"""Code objects for AMD GPUs, as LLVM's tools read them. Nothing here runs one."""

import json
import re
import sys
import unittest

from harness import EXAMPLE, SKIPPED, FolderTest, has_ptxas, output_of, run

UNARY = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"""
BINARY = "math.atan2 math.copysign math.powf arith.divf arith.remf arith.maximumf arith.minnumf"


def elementwise(name, kind, element, body):
    return f"""func.func @{name}(%a: tensor<{kind}>) -> tensor<{kind}> {{
      %r = linalg.generic
          {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}}
          outs(%a : tensor<{kind}>) {{
      ^bb0(%x: {element}):
        {body}
        linalg.yield %y : {element}
      }} -> tensor<{kind}>
      return %r : tensor<{kind}>
    }}\n"""


def all_math(element):
    steps = [f"math.{op} %v" for op in UNARY.split()] + [f"{op} %v, %x" for op in BINARY.split()]
    steps += ["math.fma %v, %x, %x", "math.clampf %v to [%x, %x]"]
    body = f"%v0 = arith.negf %x : {element}\n"
    for i, step in enumerate(steps):
        body += f"%w{i} = {step.replace('%v', f'%v{i}')} : {element}\n"
        body += f"%v{i + 1} = arith.addf %w{i}, %x : {element}\n"
    body += f"""%n = arith.fptosi %x : {element} to i32
    %bits = math.ctlz %n : i32
    %ones = math.ctpop %bits : i32
    %zeros = math.cttz %ones : i32
    %size = math.absi %zeros : i32
    %power = math.fpowi %v{len(steps)}, %size : {element}, i32
    %sine, %cosine = math.sincos %power : {element}
    %nan = math.isnan %sine : {element}
    %inf = math.isinf %cosine : {element}
    %finite = math.isfinite %power : {element}
    %z = arith.select %nan, %cosine, %sine : {element}
    %u = arith.select %inf, %x, %z : {element}
    %y = arith.select %finite, %u, %power : {element}"""
    return elementwise(f"all_{element}", f"1x{element}", element, body)


TANH = elementwise("f", "?xf32", "f32", "%y = math.tanh %x : f32")

SUMS = """func.func @sums(%a: tensor<?x?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {
  %r = linalg.reduce { arith.addf } ins(%a : tensor<?x?xf64>) outs(%b : tensor<?xf64>)
      dimensions = [0]
  return %r : tensor<?xf64>
}
"""

OWN_KERNEL = """func.func @own(%a: memref<4xf32>, %i: index, %ok: i1) {
  %one = arith.constant 1 : index
  %many = arith.constant 512 : index
  gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
      threads(%u, %v, %w) in (%bx = %many, %by = %one, %bz = %one) {
    cf.assert %ok, "not ok"
    %local = memref.alloca() : memref<2xf32>
    %value = memref.load %a[%i] : memref<4xf32>
    memref.store %value, %local[%one] : memref<2xf32>
    %again = memref.load %local[%one] : memref<2xf32>
    gpu.printf "%f", %again : f32
    gpu.terminator
  }
  return
}
"""


class Rocm(FolderTest):
    def compile(self, payload, chip="gfx90a", name="k"):
        """Checks the code object against its description, and gives its instructions."""
        output = self.folder / f"{name}.hsaco"
        flags = ["--config=rocm", f"--set=chip={chip}", "-o", output]
        result = run("graft-opt", self.write(f"{name}.mlir", payload), *flags)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        description = json.loads(output.with_suffix(".json").read_text())
        self.assertEqual(description["target"], {"kind": "rocm", "chip": chip})
        self.assertEqual(output_of("llvm-nm", "--undefined-only", output), "")
        notes = output_of("llvm-readelf", "--notes", output)
        self.assertRegex(notes, rf"amdhsa.target: +amdgcn-amd-amdhsa--{chip}\n")
        records = re.split(r"\n  - (?=\.)", notes)[1:]
        self.assertEqual(len(records), len(description["kernels"]))
        for kernel in description["kernels"]:
            (record,) = (r for r in records if f" {kernel['name']}.kd\n" in r)
            numbers = {key: int(n) for key, n in re.findall(r"\.(\w+): +(\d+)\b", record)}
            self.assertEqual(numbers["group_segment_fixed_size"], kernel["shared_bytes"])
            x, y, z = kernel["block"]
            self.assertEqual(numbers["max_flat_workgroup_size"], x * y * z)
            self.assertEqual(numbers["wavefront_size"], 64 if chip.startswith("gfx9") else 32)
            self.assertEqual(numbers["private_segment_fixed_size"], 0)
            self.assertEqual(numbers["vgpr_spill_count"], 0)
            self.assertEqual(
                re.findall(r"\.value_kind: +(?!hidden)(\w+)", record),
                [
                    "by_value" if a["shape"] is None else "global_buffer"
                    for a in kernel["arguments"]
                ],
            )
        return output_of("llvm-objdump", "-d", output)

    def test_chips(self):
        for chip in ("gfx90a", "gfx942", "gfx1100", "gfx1201"):
            with self.subTest(chip):
                code = self.compile(EXAMPLE.read_text() + SUMS + TANH, chip)
                self.assertIn("ds_bpermute_b32", code)
                self.assertNotRegex(code, r"flat_(load|store)|s_swappc")

    def test_same_bytes(self):
        for name in ("first", "second"):
            self.compile(TANH, name=name)
        first, second = (self.folder / "first.hsaco"), (self.folder / "second.hsaco")
        self.assertEqual(first.read_bytes(), second.read_bytes())

    def test_every_math_op(self):
        payload = "".join(map(all_math, ("f16", "bf16", "f32", "f64")))
        self.compile(payload, "gfx942")
        if has_ptxas():
            output_of("graft-opt", "--config=cuda", "-o", self.folder / "k.cubin", stdin=payload)

    def test_own_kernel(self):
        self.assertIn("s_trap", self.compile(OWN_KERNEL.replace("gpu.printf", "// gpu.printf")))
        output = self.folder / "k.hsaco"
        output_of("graft-opt", "--config=rocm", "-o", output, stdin=OWN_KERNEL)
        self.assertIn("hidden_hostcall_buffer", output_of("llvm-readelf", "--notes", output))

    def test_device_libraries_are_needed_only_if_called(self):
        flags = ["graft-opt", "--config=rocm", "--emit=llvm"]
        nowhere = {"GRAFT_ROCM_ROOT": self.folder}
        result = run(*flags, stdin=TANH, env=nowhere)
        self.assert_fails(result, "__ocml_tanh_f32", self.folder, "install rocm-device-libs")
        self.assertIn("amdgpu_kernel", output_of(*flags, EXAMPLE, env=nowhere))

    def test_newer_device_libraries_get_the_size_of_a_wave(self):
        library = """@__oclc_wavefrontsize_log2 = external addrspace(4) constant i32
        define float @__ocml_tanh_f32(float %x) {
          %log = load i32, ptr addrspace(4) @__oclc_wavefrontsize_log2
          %y = uitofp i32 %log to float
          ret float %y
        }"""
        source = self.write("amdgcn/bitcode/ocml.ll", library)
        output_of("llvm-as", source, "-o", source.with_suffix(".bc"))
        payload = elementwise("f", "1xf32", "f32", "%y = math.tanh %x : f32")
        for chip, log in (("gfx90a", 6), ("gfx1100", 5)):
            flags = ["--config=rocm", "--emit=llvm", f"--set=chip={chip}"]
            env = {"GRAFT_ROCM_ROOT": self.folder}
            self.assertIn(
                f"store float {log}.0", output_of("graft-opt", *flags, stdin=payload, env=env)
            )

    def test_unknown_chip(self):
        result = run("graft-opt", EXAMPLE, "--config=rocm", "--set=chip=sm_80", "--emit=llvm")
        self.assert_fails(result, "unknown chip 'sm_80'", "gfx90a, ", "gfx942, ")


if __name__ == "__main__":
    probe = run("graft-opt", "--config=rocm", "-o", "/dev/null", stdin=TANH).stderr
    if "; install " in probe:
        print("skipped:", probe)
        sys.exit(SKIPPED)
    unittest.main()
