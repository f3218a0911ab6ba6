"""Mutable globals and TOSA's variables keep their values between calls."""

import base64
import ctypes
import json
import sys
import unittest
from pathlib import Path

import numpy as np
from cuda_driver import StandIn
from harness import FolderTest, output_of, run

TARGETS = (["--config=cpu"], ["--config=cuda", "--device=sim"], ["--config=vulkan"])

# `total` and `twin` start alike, and must not become one buffer.
TOTALS = """
!t = tensor<4xf32>
ml_program.global private mutable @total(dense<1.0> : !t) : !t
ml_program.global private mutable @twin(dense<1.0> : !t) : !t
ml_program.global private mutable @calls : i32
func.func @add(%x: !t) -> (!t, !t, i32) {
  %old = ml_program.global_load @total : !t
  %new = arith.addf %old, %x : !t
  ml_program.global_store @total = %new : !t
  %twin = ml_program.global_load @twin : !t
  %product = arith.mulf %old, %twin : !t
  %one = arith.constant 1 : i32
  %before = ml_program.global_load @calls : i32
  %after = arith.addi %before, %one : i32
  ml_program.global_store @calls = %after : i32
  %again = ml_program.global_load @total : !t
  return %product, %again, %after : !t, !t, i32
}
func.func @peek() -> !t {
  %total = ml_program.global_load @total : !t
  return %total : !t
}"""

VARIABLE = """
!t = tensor<4xf32>
tosa.variable @last = dense<1.0> : !t
func.func @step(%x: !t) -> !t {
  %old = tosa.variable_read @last : !t
  tosa.variable_write @last, %x : !t
  %change = tosa.sub %x, %old : (!t, !t) -> !t
  return %change : !t
}"""

# The loop becomes a kernel of its own, which names the global itself.
BUFFER = """
memref.global "private" @g : memref<4xf32> = dense<1.0>
func.func @f(%n: index, %out: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %g = memref.get_global @g : memref<4xf32>
    linalg.add ins(%g, %g : memref<4xf32>, memref<4xf32>) outs(%g : memref<4xf32>)
  }
  %g = memref.get_global @g : memref<4xf32>
  linalg.copy ins(%g : memref<4xf32>) outs(%out : memref<4xf32>)
  return
}"""


def call(function, *arrays):
    assert function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays)) == 0


class State(FolderTest):
    def compile(self, payload, *flags):
        output_of("graft-opt", *flags, "--emit=shared", "-o", self.folder / "k.so", stdin=payload)
        return self.folder / "k.so"

    def test_a_loaded_value_outlives_a_store(self):
        outputs = [f"--output={name}.npy" for name in "abc"]
        words = [self.write("f.mlir", TOTALS), "--entry=add", "--input=2", "--check", *outputs]
        for target in TARGETS:
            with self.subTest(target):
                output_of("graft-run", *words, *target, cwd=self.folder)
                got = [np.load(self.folder / f"{name}.npy").tolist() for name in "abc"]
                self.assertEqual(got, [[1] * 4, [3] * 4, 1])

    def test_a_constant_global_that_nothing_loads(self):
        payload = """ml_program.global public @g(dense<1.0> : tensor<2xf32>) : tensor<2xf32>
          func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
            %r = arith.negf %a : tensor<2xf32>
            return %r : tensor<2xf32>
          }"""
        for target in TARGETS:
            words = [self.write("f.mlir", payload), "--input=3", *target]
            self.assertIn("[-3, -3]", output_of("graft-run", *words), target)

    def test_kernels_share_a_mutable_buffer(self):
        for target in TARGETS:
            words = [self.write("f.mlir", BUFFER), "--input=3", "--input=0", *target]
            self.assertIn("[8, 8, 8, 8]", output_of("graft-run", *words), target)

    def test_calls_of_a_cpu_library_share_it(self):
        library = ctypes.CDLL(str(self.compile(TOTALS, "--config=cpu")))
        x, count = np.arange(4, dtype="f4"), np.zeros((), "i4")
        old, new, seen = np.zeros((3, 4), "f4")
        for done in range(3):
            call(library.add, x, old, new, count)
            call(library.peek, seen)
            np.testing.assert_array_equal([old, new], [1 + done * x, 1 + (done + 1) * x])
            np.testing.assert_array_equal(seen, new)
            self.assertEqual(count, done + 1)

    def test_a_variable_of_tosa(self):
        library = ctypes.CDLL(str(self.compile(VARIABLE, "--config=cpu")))
        change = np.zeros(4, "f4")
        for value, expected in ((5, 4), (7, 2), (3, -4)):
            call(library.step, np.full(4, value, "f4"), change)
            np.testing.assert_array_equal(change, [expected] * 4)
        words = ["--config=cuda", "--device=sim", "--input=5"]
        self.assertIn(
            "[4, 4, 4, 4]", output_of("graft-run", self.write("f.mlir", VARIABLE), *words)
        )

    def test_a_cuda_library_uploads_it_once(self):
        library, driver = self.compile(TOTALS, "--config=cuda"), StandIn(self.folder)
        adder, peeker = json.loads(library.with_suffix(".json").read_text())["functions"]
        starts = {entry["name"]: base64.b64decode(entry["base64"]) for entry in adder["state"]}
        ones = np.ones(4, "f4").tobytes()
        self.assertEqual(starts, {"total": ones, "twin": ones, "calls": bytes(4)})
        self.assertEqual([entry["name"] for entry in peeker["state"]], ["total"])

        add = ["add", 0x1000, 0x2000, 0x3000, 0x4000, 0]
        request = {"library": str(library), "steps": [add, ["peek", 0x1000, 0], add], "threads": 1}
        statuses = output_of(
            sys.executable,
            Path(__file__).with_name("Inputs") / "call_cuda.py",
            stdin=json.dumps(request),
            env=driver.environment(library.with_suffix(".json")),
        )
        self.assertEqual(json.loads(statuses), [0, 0, 0])
        self.assertEqual(len(driver.calls("cuMemcpyHtoD_v2")), 3)
        self.assertEqual(driver.live_sizes(), [4, 16, 16])

    def test_what_has_no_buffer(self):
        for declaration, message in (
            ("@g : tensor<?xf32>", "a number or a static tensor, got 'tensor<?xf32>'"),
            ("@g(#ml_program.extern<tensor<2xf32>>) : tensor<2xf32>", "from a constant of its"),
        ):
            payload = f"ml_program.global public mutable {declaration}"
            self.assert_fails(run("graft-opt", "--graft-decompose", stdin=payload), ":1:1", message)


if __name__ == "__main__":
    unittest.main()
