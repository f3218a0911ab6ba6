"""The Python package, on the CPU."""

import ctypes
import gc
import importlib.util
import os
import shutil
import sys
import threading
import unittest
import warnings
from unittest import mock

import numpy as np
from harness import BUILD, PACKAGE, SOURCE, FolderTest, output_of

sys.path.insert(0, str(PACKAGE))
import graft  # noqa: E402

MATMUL_RELU = SOURCE / "examples/matmul_relu.mlir"
X = np.arange(12, dtype="f").reshape(4, 3) - 4
W = np.array([[1, -1], [2, 0], [1, 1]], "f")

FUNCTIONS = """
func.func @shapes(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %n: i32)
    -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?xf32>) {
  %c1 = arith.constant 1 : index
  %joined = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %flat = tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %rows = arith.index_cast %n : i32 to index
  %width = tensor.dim %a, %c1 : tensor<?x?xf32>
  %half = affine.apply affine_map<(d) -> (d ceildiv 2)>(%width)
  %slice = tensor.extract_slice %a[0, 0] [%rows, %half] [1, 2] : tensor<?x?xf32> to tensor<?x?xf32>
  %one = arith.constant 1.0 : f32
  %least = arith.minsi %rows, %width : index
  %ones = tensor.splat %one[%least] : tensor<?xf32>
  return %joined, %flat, %slice, %ones
      : tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?xf32>
}
func.func @head(%a: tensor<?xf32>, %n: tensor<i64>) -> (tensor<?xf32>, f32) {
  %count = tensor.extract %n[] : tensor<i64>
  %size = arith.index_cast %count : i64 to index
  %head = tensor.extract_slice %a[0] [%size] [1] : tensor<?xf32> to tensor<?xf32>
  %two = arith.constant 2.0 : f32
  return %head, %two : tensor<?xf32>, f32
}
func.func @counted_head(%a: tensor<?xf32>, %n: memref<index>) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %size = memref.load %n[] : memref<index>
  %next = arith.addi %size, %c1 : index
  memref.store %next, %n[] : memref<index>
  %head = tensor.extract_slice %a[0] [%size] [1] : tensor<?xf32> to tensor<?xf32>
  return %head : tensor<?xf32>
}
func.func @add_to(%a: memref<?xi8>, %b: memref<?xi8>, %c: memref<?xi8>) {
  linalg.add ins(%a, %b : memref<?xi8>, memref<?xi8>) outs(%c : memref<?xi8>)
  return
}
func.func @scalars(%a: i1, %b: i8, %c: index, %d: f16, %e: bf16, %f: f32, %g: f64)
    -> (i1, i8, index, f16, f32, f32, f64) {
  %wide = arith.extf %e : bf16 to f32
  return %a, %b, %c, %d, %wide, %f, %g : i1, i8, index, f16, f32, f32, f64
}
func.func @types(%a: tensor<2xi1>, %b: tensor<2xui16>, %c: tensor<2xcomplex<f32>>,
                 %d: tensor<2xbf16>)
    -> (tensor<2xi1>, tensor<2xui16>, tensor<2xcomplex<f32>>, tensor<2xf32>) {
  %wide = arith.extf %d : tensor<2xbf16> to tensor<2xf32>
  return %a, %b, %c, %wide : tensor<2xi1>, tensor<2xui16>, tensor<2xcomplex<f32>>, tensor<2xf32>
}
func.func @"is.true"(%a: i1) {
  cf.assert %a, "it is false"
  return
}
// Sets the second word, and then waits for the first.
func.func @wait(%words: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %old = memref.atomic_rmw addi %one, %words[%c1] : (i32, memref<2xi32>) -> i32
  scf.while : () -> () {
    %word = memref.atomic_rmw addi %zero, %words[%c0] : (i32, memref<2xi32>) -> i32
    %isZero = arith.cmpi eq, %word, %zero : i32
    scf.condition(%isZero)
  } do {
    scf.yield
  }
  return
}
"""


def constant(value):
    return f"func.func @f() -> i32 {{ %c = arith.constant {value} : i32 return %c : i32 }}"


class Foreign:
    """Offers nothing but DLPack, as before its version 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Calls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.layer = graft.compile(MATMUL_RELU, cache=False)
        cls.path = cls.layer.path.with_name("functions.so")
        output_of("graft-opt", "--config=cpu", "-o", cls.path, stdin=FUNCTIONS)

    def load(self, name):
        return graft.load(self.path, name)

    def assert_results(self, got, *wanted):
        self.assertEqual(len(got), len(wanted))
        for ours, theirs in zip(got, wanted, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)

    def test_any_layout_and_size(self):
        big = np.resize(X, (5000, 3))
        odd = np.frombuffer(b"." + X.tobytes(), "f", offset=1).reshape(4, 3)
        fixed = np.broadcast_to(X[1], (4, 3))
        for x in (X, X[:0], big, X[::-2], np.asfortranarray(X), X.astype(">f4"), odd, fixed):
            self.assert_results([self.layer(x, W)], np.maximum(x @ W, 0))
        for x in (X, X[:0], X[::2], np.asfortranarray(X)):
            self.assert_results([self.layer(Foreign(x), Foreign(W))], np.maximum(x @ W, 0))
        self.assert_results([self.layer(X.tolist(), W)], np.maximum(X @ W, 0))

    def test_a_dense_array_is_not_copied(self):
        layer, out = graft.load(self.layer.path), np.empty((4, 2), "f")
        layer._entry = mock.Mock(return_value=0)
        self.assertIs(layer(X, Foreign(W), out=out), out)
        layer._entry.assert_called_once_with(X.ctypes.data, 4, W.ctypes.data, out.ctypes.data, 4)

    def test_bad_arguments(self):
        for arguments, options, kind, text in (
            ((X,), {}, TypeError, r"matmul_relu takes 2 argument\(s\), got 1"),
            ((X, W.astype("d")), {}, TypeError, r"argument 1 .* float32\[3, 2\], got float64"),
            ((Foreign(X.astype("i")), W), {}, TypeError, r"argument 0 .* got int32\[4, 3\]"),
            ((X.T, W), {}, ValueError, r"expected float32\[\?, 3\], got the shape \[3, 4\]"),
            ((X[0], W), {}, ValueError, r"got the shape \[3\]"),
            ((None, W), {}, TypeError, "expected float32, got NoneType"),
            ((X, W), {"stream": 0}, TypeError, "takes no stream"),
            ((X, W), {"out": ()}, TypeError, r"has 1 result\(s\), got 0"),
            ((X, W), {"out": W.copy()}, ValueError, r"do not fit .* \[4, 3\], \[3, 2\], \[3, 2\]"),
            ((X[:3], W), {"out": W}, ValueError, "result 0 .* is written, and overlaps argument 1"),
            ((X, W), {"out": [[[0, 0]] * 4]}, TypeError, "expected an array to write"),
        ):
            with self.subTest(text), self.assertRaisesRegex(kind, text):
                self.layer(*arguments, **options)

    def test_extents_that_follow_from_extents(self):
        shapes = self.load("shapes")
        for a, n in ((X, 2), (X, 4), (X.T, 1), (X[:0], 0)):
            wanted = np.concatenate([a, a[1:]]), a.ravel(), a[:n, ::2]
            self.assert_results(shapes(a, a[1:], n), *wanted, np.ones(min(n, a.shape[1]), "f"))
        for b, n in ((W, 1), (X, -1), (X, 5)):
            with self.assertRaisesRegex(ValueError, "do not fit each other"):
                shapes(X, b, n)
        self.assertFalse(hasattr(ctypes.CDLL(self.path), "graft_extents_shapes"))

    def test_extents_that_depend_on_data(self):
        head, a = self.load("head"), X.ravel()
        for n in (0, 5, 12):
            self.assert_results(head(a, n), a[:n], np.float32(2))
        for n in (-1, 13):
            with self.assertRaisesRegex(ValueError, "do not fit each other"):
                head(a, n)

    def test_a_function_with_effects_is_not_run_for_its_extents(self):
        head, a, n = self.load("counted_head"), X.ravel(), np.array(3)
        with self.assertRaisesRegex(TypeError, "pass the results in out="):
            head(a, n)
        self.assert_results([head(a, n, out=np.empty(3, "f")), n], a[:3], np.int64(4))

    def test_written_arguments(self):
        add_to, a, c = self.load("add_to"), np.frombuffer(b"\1\2\3", "i1"), np.zeros(6, "u1")
        self.assertEqual([p.written for p in add_to.arguments], [False, False, True])
        self.assertIsNone(add_to(a, a, c[::2]))
        add_to(a, [1, 1, 255], Foreign(c[1::2]))
        self.assertEqual(c.tolist(), [2, 2, 4, 3, 6, 2])
        with self.assertRaisesRegex(ValueError, "argument 2 .* read-only"):
            add_to(c[:3], c[:3], a)
        with self.assertRaisesRegex(ValueError, "overlaps argument 1"):
            add_to(a, c[:3], c[2:5])
        with self.assertRaisesRegex(ValueError, "expected a value of i8, got 256"):
            add_to(a, [1, 1, 256], c[:3])

    def test_scalars(self):
        scalars = self.load("scalars")
        values = [True, 200, -(1 << 40), 0.1, 1 + 3 / 256, np.float32(0.3), 7]
        wanted = np.bool_(True), np.int8(-56), np.int64(-(1 << 40)), np.float16(0.1)
        rest = np.float32(1 + 4 / 256), np.float32(0.3), np.float64(7)
        self.assert_results(scalars(*values), *wanted, *rest)
        for at, value, kind in ((0, 2, ValueError), (1, 1.0, TypeError), (5, "1", TypeError)):
            with self.assertRaisesRegex(kind, f"argument {at} of scalars: expected"):
                scalars(*values[:at], value, *values[at + 1 :])

    def test_element_types(self):
        values = np.array([True, False]), np.array([1, 65535], "u2"), np.array([1j, 2], "c8")
        for halves in (np.array([0x3F80, 0xC000], "u2"), [1, -2]):
            self.assert_results(
                self.load("types")(*values, halves), *values, np.array([1, -2], "f")
            )

    def test_a_failed_assertion(self):
        check = self.load("is.true")
        check(True)
        with self.assertRaisesRegex(graft.CallError, "is.true failed: an assertion") as caught:
            check(False)
        self.assertEqual(caught.exception.status, 4)

    def test_a_call_releases_the_gil(self):
        words = np.zeros(2, "i")
        thread = threading.Thread(target=self.load("wait"), args=[words])
        thread.start()
        while not words[1]:
            thread.join(0.001)
        words[0] = 1
        thread.join()

    def test_the_choice_of_a_function(self):
        for entry, text in ((None, "name a function with entry="), ("x", "no function 'x'")):
            with self.assertRaisesRegex(graft.LoadError, f"{text}; .* shapes, head, .*, wait$"):
                self.load(entry)
        self.assertEqual(
            repr(self.layer),
            "<graft.Function matmul_relu(float32[?, 3], float32[3, 2]) -> float32[?, 2] on cpu>",
        )


class Loading(FolderTest):
    def build(self, value, *flags, name="f.so"):
        path = self.folder / name
        output_of("graft-opt", "--config=cpu", *flags, "-o", path, stdin=constant(value))
        return path

    def test_a_library_that_was_compiled_again(self):
        first, second = (graft.load(self.build(value)) for value in (1, 2))
        self.assertEqual([first(), second(), graft.load(self.folder / "f.so")()], [1, 2, 2])

    def test_the_description_survives_linking_and_stripping(self):
        code, path = self.build(3, "--emit=object", name="f.o"), self.folder / "own.so"
        output_of("clang", "-shared", "-s", "-Wl,--gc-sections", code, "-o", path)
        self.assertEqual(graft.load(path)(), 3)
        with self.assertRaisesRegex(graft.LoadError, "no shared library; compile with --emit=sh"):
            graft.load(code)

    def test_bad_files(self):
        path = self.build(1)
        good = path.read_bytes()
        output_of("llvm-objcopy", "--remove-section=.note.graft", path)
        for contents, text in (
            (path.read_bytes(), "from an older Graft; compile it again"),
            (b"", "no shared library"),
            (good[:1000], "truncated"),
            (good.replace(b'"version":1', b'"version":2'), "version 2, and this package reads 1"),
            (good.replace(b'"parameters"', b'"parameterz"'), "description is damaged"),
            (good.replace(b'"device":"cpu"', b'"device":"tpu"'), "for the device 'tpu'"),
        ):
            with self.subTest(text), self.assertRaisesRegex(graft.LoadError, f"bad.so': .*{text}"):
                graft.load(self.write("bad.so", contents))
        self.assertRaises(FileNotFoundError, graft.load, self.folder / "none.so")

    def test_the_package_and_a_library_need_no_tools(self):
        shutil.copytree(PACKAGE / "graft", self.folder / "graft")
        script = f"import graft; print(graft.load('{self.build(5)}')()); graft.compile('x.mlir')"
        with self.assertRaisesRegex(AssertionError, r"(?s)\n5\n.*graft-opt is not on PATH"):
            output_of(sys.executable, "-c", script, cwd=self.folder, env={"PATH": self.folder})


class Compiling(FolderTest):
    def setUp(self):
        super().setUp()
        self.cache = self.folder / "cache"
        self.enterContext(mock.patch.dict(os.environ, GRAFT_CACHE_DIR=str(self.cache)))

    def test_the_cache_follows_every_input(self):
        payload = self.write("a b\\ #$:;'.mlir", constant(1))
        config = self.write("my.yaml", "{version: 1, extends: cpu}")
        first = graft.compile(payload, config)
        with mock.patch("subprocess.run", side_effect=AssertionError):
            self.assertEqual(graft.compile(payload, config).path, first.path)
        self.assertNotEqual(graft.compile(payload, config, {"unroll": 2}).path, first.path)
        before = payload.stat()
        payload.write_text(constant(2))
        os.utime(payload, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual([graft.compile(payload, config)(), first()], [2, 1])
        self.assertFalse(first.path.exists())
        config.write_text("{version: 1, extends: nothing}")
        self.assertRaisesRegex(graft.CompileError, "my.yaml:1", graft.compile, payload, config)

    def test_text_and_a_damaged_entry(self):
        first = graft.compile(constant(1))
        self.assertEqual(graft.compile(constant(1)).path, first.path)
        self.assertEqual(graft.compile(constant(2))(), 2)
        first.path.unlink()
        self.assertEqual(graft.compile(constant(1))(), 1)

    def test_an_entry_and_its_weights(self):
        text = (
            constant(1)
            + """func.func @g() -> tensor<256xf32> {
          %w = arith.constant dense_resource<w> : tensor<256xf32>
          return %w : tensor<256xf32>
        }"""
        )
        header = b'{"w": {"dtype": "F32", "shape": [256], "data_offsets": [0, 1024]}}'.ljust(120)
        for value in (1, 2):
            w = np.full(256, value, "f")
            file = self.write(
                "w.safetensors", len(header).to_bytes(8, "little") + header + w.tobytes()
            )
            options = {"entry": "g", "weights": file, "flags": ["--external-weights"]}
            function = graft.compile(text, **options)
            np.testing.assert_array_equal(function(), w)
        alone = graft.load(shutil.copy(function.path, self.folder))
        self.assertRaisesRegex(graft.CallError, "the file of weights beside the library", alone)

    def test_kernels_are_cached_too(self):
        graft.compile(MATMUL_RELU)
        self.assertTrue(any(path.is_file() for path in (self.cache / "kernels").rglob("*")))

    def test_no_cache(self):
        function = graft.compile(constant(1), cache=False)
        path = function.path
        self.assertEqual([path.exists(), self.cache.exists()], [True, False])
        del function
        gc.collect()
        self.assertFalse(path.parent.exists())

    def test_diagnostics(self):
        for arguments, text in (
            (["func.func @f() {\n  nothing\n}"], r"(?s)^model.mlir:2:3: error: .*\^"),
            ([self.folder / "none.mlir"], "none.mlir"),
            ([constant(1), "cpu", {"thread": 2}], "did you mean 'threads'"),
        ):
            with self.assertRaisesRegex(graft.CompileError, text):
                graft.compile(*arguments)
        self.assertEqual(list((self.cache / "libraries").iterdir()), [])
        for _ in range(2):
            with self.assertWarnsRegex(graft.CompileWarning, "'exp' is 'graft_exp' in C"):
                self.assertEqual(graft.compile(constant(4).replace("@f", "@exp"))(), 4)

    def test_a_compiler_that_is_missing_or_killed(self):
        killed = self.write("killed", "#!/bin/sh\nkill -KILL $$\n")
        killed.chmod(0o755)
        for program, text in ((self.folder / "none", "not a program"), (killed, "signal: Killed")):
            with mock.patch.dict(os.environ, GRAFT_OPT=str(program)):
                self.assertRaisesRegex(graft.CompileError, text, graft.compile, constant(1))

    def test_bad_requests(self):
        for model, options, text in (
            (3, {}, "expected a path, MLIR text or a PyTorch module, got int"),
            (MATMUL_RELU, {"example_inputs": X}, "only with a PyTorch module"),
            (MATMUL_RELU, {"flags": "--x"}, "expected a list of flags"),
        ):
            self.assertRaisesRegex(TypeError, text, graft.compile, model, **options)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "there is no PyTorch")
    def test_pytorch(self):
        import torch

        nn = torch.nn
        module = nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout())
        module(x := torch.randn(2, 2, 6, 6))
        self.assertRaisesRegex(TypeError, "needs example_inputs", graft.compile, module)
        options = {"dynamic_shapes": [{0: "batch"}]}
        with warnings.catch_warnings(action="ignore"):
            function = graft.compile(module, example_inputs=(x,), export_options=options)
        self.assertTrue(module.training)
        module.eval()
        for batch in (x, torch.randn(5, 2, 6, 6, requires_grad=True), x.transpose(2, 3)):
            np.testing.assert_allclose(function(batch), module(batch).detach(), atol=1e-5)


class Installing(FolderTest):
    def test_pip(self):
        if not all(map(importlib.util.find_spec, ("pip", "setuptools", "wheel"))):
            self.skipTest("there is no pip, setuptools or wheel")
        source = shutil.copytree(SOURCE / "sdk/python", self.folder / "source")
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
        output_of(sys.executable, "-m", "pip", "install", *offline, "-t", self.folder, source)
        script = (
            f"import graft; print(graft.__file__, graft.compile('{constant(7)}', cache=False)())"
        )
        printed = output_of(sys.executable, "-c", script, cwd=self.folder)
        self.assertEqual(printed, f"{self.folder}/graft/__init__.py 7\n")
        self.assertTrue((self.folder / "graft/py.typed").exists())

    def test_the_versions_agree(self):
        version = output_of(BUILD / "bin/graft-opt", "--version").split()[-1]
        self.assertIn(f'version = "{version}"', (SOURCE / "sdk/python/pyproject.toml").read_text())


if __name__ == "__main__":
    unittest.main()
