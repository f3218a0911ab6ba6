"""graft-run: its files, its checks, and what it says when a kernel goes wrong."""

import io
import json
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np
from digits import digits
from harness import EXAMPLE, FolderTest, output_of, run

TYPES = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}

MATMUL = """
func.func @mm(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>)
    outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}"""

# Upstream's interchange swaps these loops, although their order decides the result.
SWAP = """
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %row, %rows = transform.structured.tile_using_for %op tile_sizes [1] : (!op) -> (!op, !op)
    %swapped = transform.structured.interchange %row iterator_interchange = [0, 2, 1] : (!op) -> !op
    transform.loop.unroll %rows {factor = 3} : !op
    transform.yield
  }
}"""
DIGITS = digits(rows=3) + SWAP

SPIN = """
func.func @spin(%m: memref<i32>) -> tensor<4xf32> {
  %one = arith.constant 1 : i32
  %always = arith.constant true
  scf.while : () -> () {
    %old = memref.atomic_rmw addi %one, %m[] : (i32, memref<i32>) -> i32
    scf.condition(%always)
  } do {
    scf.yield
  }
  %n = arith.constant 4 : index
  %empty = tensor.empty(%n) : tensor<?xf32>
  %r = tensor.cast %empty : tensor<?xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}"""


def identity(*types):
    arguments = ", ".join(f"%a{i}: {type_}" for i, type_ in enumerate(types))
    values = ", ".join(f"%a{i}" for i in range(len(types)))
    listed = ", ".join(types)
    return f"func.func @f({arguments}) -> ({listed}) {{ return {values} : {listed} }}"


class RunTest(FolderTest):
    def save(self, name, array):
        np.save(self.folder / name, array)
        return self.folder / f"{name}.npy"

    def attempt(self, payload, *flags, config="cpu"):
        return run("graft-run", self.write("in.mlir", payload), f"--config={config}", *flags)

    def call(self, payload, inputs, results, *flags):
        outputs = [self.folder / f"out{i}.npy" for i in range(results)]
        paths = [x if isinstance(x, str) else self.save(f"in{i}", x) for i, x in enumerate(inputs)]
        result = self.attempt(
            payload, *(f"--input={x}" for x in paths), *(f"--output={y}" for y in outputs), *flags
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return [np.load(path) for path in outputs]

    def assert_same(self, got, expected):
        self.assertEqual(len(got), len(expected))
        for a, b in zip(got, expected, strict=True):
            self.assertEqual(a.shape, b.shape)
            np.testing.assert_array_equal(a, b)


class Files(RunTest):
    def test_every_type_and_rank(self):
        rng = np.random.default_rng(0)
        for shape in [(), (5,), (2, 0), (2, 3, 4)]:
            arrays = [np.asarray(rng.integers(-2, 3, shape)).astype(t) for t in TYPES.values()]
            extents = "".join(f"{n}x" for n in shape)
            payload = identity(*(f"tensor<{extents}{name}>" for name in TYPES))
            results = self.call(payload, arrays, len(arrays))
            self.assert_same(results, arrays)
            self.assertEqual([r.dtype for r in results], [a.dtype for a in arrays])

    def test_orders_and_versions(self):
        array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        inputs = [np.asfortranarray(array), array.astype(">f4")]
        for version in [(2, 0), (3, 0)]:
            path = self.folder / f"v{version[0]}.npy"
            with path.open("wb") as file:
                np.lib.format.write_array(file, array, version)
            inputs.append(str(path))
        results = self.call(identity(*["tensor<2x3x4xf32>"] * 4), inputs, 4)
        self.assert_same(results, [array] * 4)

    def test_scalars_and_memrefs(self):
        payload = """
        func.func @f(%m: memref<?xf32>, %x: f32, %i: index) -> f32 {
          %old = memref.load %m[%i] : memref<?xf32>
          memref.store %x, %m[%i] : memref<?xf32>
          return %old : f32
        }"""
        results = self.call(payload, [np.float32([1, 2, 3]), "-2.5", np.int64(1)], 2, "--check")
        self.assert_same(results, [np.float32(2), np.float32([1, -2.5, 3])])

    def test_any_byte_but_zero_is_true(self):
        payload = """
        func.func @f(%a: tensor<3xi1>) -> tensor<3xi32> {
          %r = arith.extui %a : tensor<3xi1> to tensor<3xi32>
          return %r : tensor<3xi32>
        }"""
        results = self.call(payload, [np.uint8([2, 255, 0]).view(bool)], 1)
        self.assert_same(results, [np.int32([1, 1, 0])])

    def test_integers_narrower_than_their_storage(self):
        payload = """
        func.func @f(%a: tensor<2xi16>) -> (tensor<2xi24>, tensor<2xi48>) {
          %b = arith.extsi %a : tensor<2xi16> to tensor<2xi24>
          %c = arith.extsi %a : tensor<2xi16> to tensor<2xi48>
          return %b, %c : tensor<2xi24>, tensor<2xi48>
        }"""
        results = self.call(payload, [np.int16([5, -7])], 2)
        self.assert_same(results, [np.int32([5, -7]), np.int64([5, -7])])

    def test_signed_and_unsigned(self):
        arrays = [np.uint8([1, 200]), np.int8([1, -100])]
        results = self.call(identity("tensor<2xui8>", "tensor<2xsi8>"), arrays, 2)
        self.assert_same(results, arrays)

    def test_pipes(self):
        array = np.float32([1, 2, 3])
        payload = self.write("in.mlir", identity("tensor<3xf32>"))
        flags = ["--input=-", "--output=-", "--check", "--bench", "--repeat=1"]
        given = self.save("in", array).read_bytes()
        got = subprocess.check_output(
            ["graft-run", payload, "--config=cpu", *flags], input=given, stderr=subprocess.DEVNULL
        )
        self.assertEqual(len(got), len(given))
        self.assert_same([np.load(io.BytesIO(got))], [array])

    def test_outputs_are_checked_before_the_run(self):
        a = self.folder / "a.npy"
        for outputs, words in [
            ([self.folder / "no/a.npy"], "No such file"),
            ([self.folder], "Is a directory"),
            ([self.folder / "in.mlir"], "would overwrite"),
            ([a, f"{self.folder}/./a.npy"], "would overwrite"),
        ]:
            flags = [f"--output={output}" for output in outputs]
            self.assert_fails(self.attempt(SPIN, "--timeout=0.1", *flags), words)

    def test_an_output_may_replace_an_input(self):
        a, b = self.save("a", np.float32([[2]])), self.save("b", np.float32([[3]]))
        self.attempt(MATMUL, f"--input={a}", f"--input={b}", f"--output={a}")
        self.assert_same([np.load(a)], [np.float32([[6]])])

    def test_dynamic_extents(self):
        a, b = np.ones((3, 5), np.float32), np.ones((5, 7), np.float32)
        self.assert_same(self.call(MATMUL, [a, b], 1), [a @ b])
        self.assertEqual(self.call(MATMUL, ["random:2x9", "random:9x4"], 1)[0].shape, (2, 4))
        result = self.attempt(MATMUL, "--input=random:2x9", "--input=random:8x4")
        self.assert_fails(result, "in.mlir:10")

    def test_random_data_follows_the_seed(self):
        payload = identity("tensor<64xbf16>", "tensor<64xi8>")
        first, again, other = (self.call(payload, [], 2, f"--seed={n}") for n in (1, 1, 2))
        self.assert_same(first, again)
        self.assertFalse(np.array_equal(first[0], other[0]))
        self.assertTrue(-1 <= first[0].min() < 0 < first[0].max() <= 1)
        self.assertEqual((first[1].min(), first[1].max()), (-7, 7))

    def test_results_are_shown_if_nothing_else_is_asked(self):
        shown = self.attempt(identity("tensor<9xi8>"), "--input=-3").stdout
        self.assertEqual(shown, f"result 0: 9xi8 = [{'-3, ' * 8}...]\n")

    def test_bad_files(self):
        good = self.save("good", np.zeros((2, 3), np.float32)).read_bytes()
        np.savez(self.folder / "many", a=[1])
        for path, *words in [
            (self.save("shape", np.zeros((3, 2), np.float32)), "tensor<2x3xf32>", "3x2xf32"),
            (self.save("rank", np.zeros(6, np.float32)), "tensor<2x3xf32>", "holds 6xf32"),
            (self.save("type", np.zeros((2, 3))), "tensor<2x3xf32>", "2x3xf64"),
            (self.save("text", np.full((2, 3), "a")), "'<U1'"),
            (self.save("record", np.zeros(2, [("a", "f4")])), "a plain dtype"),
            (self.write("cut.npy", good[:-1]), "expected 24 bytes", "got 23"),
            (self.write("head.npy", good[:20]), "within its header"),
            (self.write("new.npy", good[:6] + b"\x09" + good[7:]), "version 1, 2 or 3"),
            (self.write("empty.npy", ""), "does not begin like"),
            (self.folder / "many.npz", ".npz"),
            (self.folder / "missing.npy", "No such file"),
        ]:
            with self.subTest(path.name):
                output = self.folder / "out.npy"
                flags = [f"--input={path}", f"--output={output}"]
                self.assert_fails(self.attempt(identity("tensor<2x3xf32>"), *flags), path, *words)
                self.assertFalse(output.exists())

    def test_bad_requests(self):
        one = identity("i8")
        two = one + one.replace("@f", "@gemm")
        for payload, flags, words in [
            (two, [], "--entry: one of f, gemm"),
            (two, ["--entry=gem"], "did you mean 'gemm'"),
            ("", [], "no function"),
            (one, ["--input=1", "--input=2"], "expected 1 of --input"),
            (identity("f32"), ["--input="], "got an empty --input"),
            (one, ["--input=300"], "expected a value of type i8"),
            (identity("si8"), ["--input=200"], "expected a value of type si8"),
            (identity("f32"), ["--input=1e39"], "expected a value of type f32"),
            (one, ["--output=a", "--output=b"], "at most 1 of --output"),
            (one, ["--device=sim"], "use --device=cpu"),
            (one, ["--device=smi"], "unknown device"),
            (one, ["--json"], "go with --bench"),
            (one, ["--timeout=-1"], "0 or more"),
            (identity("tensor<*xf32>"), [], "cannot pass"),
            (identity("tensor<2xbf16>"), ["--input=a.npy"], "cannot hold bf16"),
            (identity("tensor<2x?xf32>"), ["--input=random:3x3"], "tensor<2x?xf32>"),
            (identity("tensor<?xf32>"), ["--input=random:many"], "a shape such as"),
            (identity("tensor<?xf32>"), [f"--input=random:{2**62}"], "not enough memory"),
        ]:
            with self.subTest(words):
                self.assert_fails(self.attempt(payload, *flags), words)


class Checks(RunTest):
    def test_a_right_schedule_passes(self):
        flags = ["--config=cuda", "--device=sim", "--check"]
        self.assertIn("in both orders", output_of("graft-run", EXAMPLE, *flags))

    def test_a_payload_may_name_memory_spaces(self):
        payload = """
        !shared = memref<4xf32, #gpu.address_space<workgroup>>
        func.func @f(%a: memref<4xf32>) {
          %b = memref.alloc() : !shared
          %c = memref.alloc() : memref<4xf32, 3>
          memref.copy %a, %b : memref<4xf32> to !shared
          linalg.add ins(%b, %b : !shared, !shared) outs(%c : memref<4xf32, 3>)
          memref.copy %c, %a : memref<4xf32, 3> to memref<4xf32>
          return
        }"""
        self.assert_same(self.call(payload, ["2"], 1, "--check"), [np.float32([4] * 4)])

    def test_a_miscompiling_step_is_named(self):
        rows = self.save("digits", np.int32([[[1, 2], [3, 4]], [[1, 1], [1, 1]], [[0, 1], [9, 0]]]))
        flags = ["--graft-interpreter=adopt=false", f"--input={rows}", "--input=0"]
        difference = "result 0: 2 of 3 elements differ; the worst, at [2], is 910 and should be 190"
        self.assert_fails(self.attempt(DIGITS, *flags, "--check"), difference)
        result = self.attempt(DIGITS, *flags, "--bisect")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stderr,
            r"in.mlir:20:\d+: error: the numbers first change after step #3, "
            r"'transform.structured.interchange'",
        )

    def test_a_miscompiling_pass_is_named_with_its_stage(self):
        payload = """
        func.func @f(%x: f16) -> (f16, f16) {
          %overflow = arith.mulf %x, %x : f16
          %y = arith.divf %overflow, %x : f16
          return %y, %x : f16, f16
        }"""
        config = self.write(
            "wide.yaml",
            """
            version: 1
            extends: cpu
            pipeline:
              - {name: tidy, before: prepare, passes: cse}
              - name: widen
                before: prepare
                passes: arith-emulate-unsupported-floats{source-types=f16},canonicalize,cse
            """,
        )
        result = self.attempt(payload, "--input=1000", "--bisect", config=config)
        self.assertEqual(result.returncode, 1)
        self.assertIn("pass 'canonicalize' of stage 'widen'", result.stderr)

    def test_tolerance(self):
        sums = """
        !op = !transform.any_op
        func.func @f(%a: tensor<8x512xTYPE>, %b: tensor<512xTYPE>, %c: tensor<8xTYPE>)
            -> tensor<8xTYPE> {
          %r = linalg.matvec ins(%a, %b : tensor<8x512xTYPE>, tensor<512xTYPE>)
            outs(%c : tensor<8xTYPE>) -> tensor<8xTYPE>
          return %r : tensor<8xTYPE>
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
            %op = transform.structured.match ops{["linalg.matvec"]} in %root : (!op) -> !op
            %r:4 = transform.structured.split_reduction %op {split_factor = 8}
              : (!op) -> (!op, !op, !op, !op)
            transform.yield
          }
        }"""
        for element in ["bf16", "f16", "f32", "f64"]:
            with self.subTest(element):
                payload = sums.replace("TYPE", element)
                result = self.attempt(payload, "--graft-interpreter", "--check")
                self.assertEqual(result.returncode, 0, result.stderr)
                exact = self.attempt(payload, "--graft-interpreter", "--check", "--tolerance=0")
                self.assert_fails(exact, "of 8 elements differ")


class Faults(RunTest):
    def test_a_crash_is_a_message(self):
        payload = """
        func.func @wild(%m: memref<16xf32>, %i: index, %x: f32) {
          memref.store %x, %m[%i] : memref<16xf32>
          return
        }"""
        result = self.attempt(payload, "--input=0", "--input=16", "--input=1")
        self.assert_fails(result, "'wild' crashed on the device 'cpu'", "Segmentation fault")

    def test_a_hang_is_a_message(self):
        self.assert_fails(self.attempt(SPIN, "--timeout=0.2"), "'spin' was stopped", "0.2 s")

    def test_a_hang_of_the_unscheduled_payload_is_one_too(self):
        result = self.attempt(SPIN, "--timeout=0.1", "--bisect")
        self.assertEqual(result.returncode, 1)
        self.assertIn("nothing to compare with", result.stderr)
        result = self.attempt(SPIN.replace("<4x", "<?x"), "--timeout=0.1")
        self.assert_fails(result, "was stopped", "the extents of its results")

    def test_being_told_to_stop_is_no_crash(self):
        command = ["graft-run", self.write("in.mlir", SPIN), "--config=cpu", "--timeout=600"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tool:
            children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children")
            if not children.exists():
                tool.kill()
                self.skipTest("needs a kernel that lists a process's children")
            while tool.poll() is None and not children.read_text():
                time.sleep(0.01)
            os.kill(int(children.read_text()), signal.SIGTERM)
            self.assertEqual((tool.communicate()[1], tool.returncode), ("", -signal.SIGTERM))

    def test_signals_that_the_caller_ignores(self):
        def ignore():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])

        command = ["graft-run", self.write("in.mlir", SPIN), "--config=cpu", "--timeout=0.1"]
        result = subprocess.run(
            command, preexec_fn=ignore, capture_output=True, text=True, timeout=600, check=False
        )
        self.assert_fails(result, "'spin' was stopped")


class Bench(RunTest):
    def test_text_and_json(self):
        flags = ["--input=random:4x5", "--input=random:5x6", "--bench", "--repeat=7"]
        self.assertRegex(
            self.attempt(MATMUL, *flags).stdout,
            r"^mm on cpu: minimum \S+ ms, median \S+ ms, of 7 runs; \S+ GFLOP/s\n$",
        )
        record = json.loads(self.attempt(MATMUL, *flags, "--check", "--json").stdout)
        self.assertEqual((record["version"], record["runs"], record["flops"]), (1, 7, 240))
        self.assertLessEqual(record["min_seconds"], record["median_seconds"])
        self.assertAlmostEqual(record["gflops"], 240e-9 / record["min_seconds"])

    def test_tosa_is_counted(self):
        payload = """
        func.func @f(%a: tensor<1x2x3xf32>, %b: tensor<1x3x4xf32>) -> tensor<1x2x4xf32> {
          %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
          %c = tosa.matmul %a, %b, %zero, %zero : (tensor<1x2x3xf32>, tensor<1x3x4xf32>,
              tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
          return %c : tensor<1x2x4xf32>
        }"""
        record = json.loads(self.attempt(payload, "--bench", "--repeat=1", "--json").stdout)
        self.assertEqual(record["flops"], 48)

    def test_json_is_alone_on_standard_output(self):
        payload = f"""{identity("tensor<2xf32>")}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !transform.any_op) {{
            transform.print {{name = "chatter"}}
            transform.yield
          }}
        }}"""
        result = self.attempt(payload, "--graft-interpreter", "--bench", "--repeat=1", "--json")
        self.assertEqual(json.loads(result.stdout)["runs"], 1)
        self.assertIn("chatter", result.stderr)

    def test_outputs_are_those_of_the_first_run(self):
        payload = """
        func.func @f(%m: memref<4xi32>) {
          linalg.add ins(%m, %m : memref<4xi32>, memref<4xi32>) outs(%m : memref<4xi32>)
          return
        }"""
        results = self.call(payload, ["1"], 1, "--bench", "--repeat=3", "--check")
        self.assert_same(results, [np.int32([2] * 4)])


if __name__ == "__main__":
    unittest.main()
