"""The reference means what the ops' definitions say, and --check claims no more than it knows."""

import unittest

import numpy as np
from harness import SOURCE, FolderTest, output_of, run

RANDOM = np.random.default_rng(0)

# Payloads that a pass of MLIR gets wrong: the pass, the text, its inputs and its results.
MISCOMPILED = {
    "while": (
        "canonicalize",
        """func.func @f(%start: i32) -> i32 {
          %limit = arith.constant 9 : i32
          %far = arith.constant 70 : i32
          %r:3 = scf.while (%x = %start) : (i32) -> (i32, i32, i32) {
            %go = arith.cmpi slt, %x, %limit : i32
            %next = scf.if %go -> i32 {
              %part = arith.divsi %limit, %x : i32
              %sum = arith.addi %x, %part : i32
              scf.yield %sum : i32
            } else {
              scf.yield %far : i32
            }
            scf.condition(%go) %x, %next, %next : i32, i32, i32
          } do {
          ^bb0(%x: i32, %first: i32, %second: i32):
            scf.yield %second : i32
          }
          return %r#0 : i32
        }""",
        [2],
        [9],
    ),
    "forall": (
        "canonicalize",
        """func.func @f(%x: tensor<1xi32>, %all: tensor<3xi32>) -> tensor<3xi32> {
          %r = scf.forall (%i) in (1) shared_outs(%out = %all) -> tensor<3xi32> {
            scf.forall.in_parallel {
              tensor.parallel_insert_slice %x into %out[0] [1] [1]
                : tensor<1xi32> into tensor<3xi32>
              tensor.parallel_insert_slice %x into %out[2] [1] [1]
                : tensor<1xi32> into tensor<3xi32>
            }
          }
          return %r : tensor<3xi32>
        }""",
        [4, 1],
        [[4, 1, 4]],
    ),
    "pack": (
        "canonicalize",
        """func.func @f(%pad: i32, %out: tensor<2x2xi32>) -> tensor<2x2xi32> {
          %ones = arith.constant dense<1> : tensor<3xi32>
          %r = linalg.pack %ones padding_value(%pad : i32) inner_dims_pos = [0] inner_tiles = [2]
            into %out : tensor<3xi32> -> tensor<2x2xi32>
          return %r : tensor<2x2xi32>
        }""",
        [7, 0],
        [[[1, 1], [1, 7]]],
    ),
    "strided insert": (
        "canonicalize",
        """func.func @f(%x: tensor<1xi32>, %out: tensor<6xi32>) -> tensor<6xi32> {
          %zero = arith.constant 0 : i32
          %zeros = linalg.fill ins(%zero : i32) outs(%out : tensor<6xi32>) -> tensor<6xi32>
          %padded = tensor.pad %x low[1] high[0] {
          ^bb0(%i: index):
            tensor.yield %zero : i32
          } : tensor<1xi32> to tensor<2xi32>
          %r = tensor.insert_slice %padded into %zeros[0] [2] [3] : tensor<2xi32> into tensor<6xi32>
          return %r : tensor<6xi32>
        }""",
        [5, 1],
        [[0, 0, 0, 5, 0, 0]],
    ),
    "state": (
        "one-shot-bufferize",
        """ml_program.global private mutable @count(dense<1> : tensor<2xi32>) : tensor<2xi32>
        func.func @f(%x: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
          %old = ml_program.global_load @count : tensor<2xi32>
          ml_program.global_store @count = %x : tensor<2xi32>
          %new = ml_program.global_load @count : tensor<2xi32>
          return %old, %new : tensor<2xi32>, tensor<2xi32>
        }""",
        [3],
        [[1, 1], [3, 3]],
    ),
    "returned twice": (
        "one-shot-bufferize{bufferize-function-boundaries}",
        """!t = tensor<2xi32>
        func.func private @twice(%x: i32) -> (!t, !t) {
          %t = tensor.splat %x : !t
          return %t, %t : !t, !t
        }
        func.func @f(%x: i32, %y: i32, %i: index) -> (i32, i32) {
          %a, %b = call @twice(%x) : (i32) -> (!t, !t)
          %changed = tensor.insert %y into %a[%i] : !t
          %first = arith.constant 0 : index
          %new = tensor.extract %changed[%first] : !t
          %old = tensor.extract %b[%first] : !t
          return %new, %old : i32, i32
        }""",
        [1, 2, 0],
        [2, 1],
    ),
}

# Each step writes one element of a million: in a branch, in a call, and through a slice.
CARRIED = """
!t = tensor<1000000xi32>
func.func private @put(%t: !t, %i: index, %x: i32) -> !t {
  %r = tensor.insert %x into %t[%i] : !t
  return %r : !t
}
func.func @f(%start: !t) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = tensor.dim %start, %c0 : !t
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %start) -> !t {
    %x = arith.index_cast %i : index to i32
    %is_odd = arith.trunci %x : i32 to i1
    %next = scf.if %is_odd -> !t {
      %called = func.call @put(%t, %i, %x) : (!t, index, i32) -> !t
      scf.yield %called : !t
    } else {
      %part = tensor.extract_slice %t[%i] [1] [1] : !t to tensor<1xi32>
      %twice = arith.addi %part, %part : tensor<1xi32>
      %whole = tensor.insert_slice %twice into %t[%i] [1] [1] : tensor<1xi32> into !t
      scf.yield %whole : !t
    }
    scf.yield %next : !t
  }
  return %r, %start : !t, !t
}"""

# Each thread reads what its neighbour writes, and must see the old value.
ROTATE = """
!t = tensor<3xi32>
func.func @f(%x: !t) -> !t {
  %r = scf.forall (%i) in (3) shared_outs(%out = %x) -> !t {
    %from = affine.apply affine_map<(i) -> ((i + 2) mod 3)>(%i)
    %part = tensor.extract_slice %out[%from] [1] [1] : !t to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xi32> into !t
    }
  }
  return %r : !t
}"""

UNRANKED = """
func.func private @same(%x: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  return %x, %x : tensor<*xf32>, tensor<*xf32>
}
func.func @f(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %any = tensor.cast %x : tensor<2x3xf32> to tensor<*xf32>
  %a, %b = call @same(%any) : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %r = tensor.cast %a : tensor<*xf32> to tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}"""

VARIABLE = """
tosa.variable @total = dense<2.0> : tensor<2xf32>
func.func @f(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %old = tosa.variable_read @total : tensor<2xf32>
  %sum = tosa.add %old, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  tosa.variable_write @total, %sum : tensor<2xf32>
  %new = tosa.variable_read @total : tensor<2xf32>
  return %old, %new : tensor<2xf32>, tensor<2xf32>
}"""

# The second operand is read across its rows.
PRODUCT = """
func.func @f(%a: tensor<3x40xf32>, %b: tensor<37x40xf32>) -> tensor<3x37xf32> {{
  %x = arith.{narrow} %a : tensor<3x40xf32> to tensor<3x40x{t}>
  %y = arith.{narrow} %b : tensor<37x40xf32> to tensor<37x40x{t}>
  %zeros = arith.constant dense<0.0> : tensor<3x37x{t}>
  %z = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
      affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
    ins(%x, %y : tensor<3x40x{t}>, tensor<37x40x{t}>)
    outs(%zeros : tensor<3x37x{t}>) -> tensor<3x37x{t}>
  %r = arith.{widen} %z : tensor<3x37x{t}> to tensor<3x37xf32>
  return %r : tensor<3x37xf32>
}}"""

WINOGRAD = """
!op = !transform.any_op
func.func @f(%x: {x}, %w: {w}, %y: {y}) -> {y} {{
  %r = linalg.conv_2d_nhwc_fhwc ins(%x, %w : {x}, {w}) outs(%y : {y}) -> {y}
  return %r : {y}
}}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
    %conv = transform.structured.match ops{{["linalg.conv_2d_nhwc_fhwc"]}} in %root : (!op) -> !op
    %done = transform.structured.winograd_conv2d %conv {{fmr = {fmr} : i32}} : (!op) -> !op
    transform.yield
  }}
}}"""

KERNEL = """
#shared = #gpu.address_space<workgroup>
func.func @f(%i: index, %j: index, %out: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = arith.constant 32 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %bytes workgroup(%fixed : memref<8xi32, #shared>) {
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %dynamic = memref.view %raw[%c0][] : memref<?xi8, #shared> to memref<8xi32, #shared>
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %amount = memref.load %out[%c0] : memref<2xi32>
    %shifted = arith.shli %one, %amount : i32
    memref.store %shifted, %fixed[%i] : memref<8xi32, #shared>
    memref.store %one, %dynamic[%i] : memref<8xi32, #shared>
    memref.store %two, %dynamic[%j] : memref<8xi32, #shared>
    %last = memref.load %dynamic[%i] : memref<8xi32, #shared>
    %kept = memref.load %fixed[%j] : memref<8xi32, #shared>
    memref.store %last, %out[%c0] : memref<2xi32>
    memref.store %kept, %out[%c1] : memref<2xi32>
    gpu.terminator
  }
  return
}"""


def tensor(array):
    return f"tensor<{'x'.join(map(str, array.shape))}xf32>"


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype("f")


def to_bf16(x):
    """The nearer of the two neighbours, or else the even one."""
    below = x.view(np.uint32) & 0xFFFF0000
    rest = x.view(np.uint32) - below
    is_up = (rest > 0x8000) | ((rest == 0x8000) & (below & 0x10000 != 0))
    return (below + is_up * np.uint32(0x10000)).astype(np.uint32).view("f")


class ReferenceTest(FolderTest):
    def graft_run(self, text, inputs, *flags):
        words = []
        for number, value in enumerate(inputs):
            file = self.folder / f"in{number}.npy"
            if isinstance(value, np.ndarray):
                np.save(file, value)
            words.append(f"--input={file if isinstance(value, np.ndarray) else value}")
        return run("graft-run", self.write("f.mlir", text), *words, *flags)

    def results(self, text, inputs, count=1, flags=("--config=reference",)):
        files = [self.folder / f"out{number}.npy" for number in range(count)]
        done = self.graft_run(text, inputs, *flags, *(f"--output={file}" for file in files))
        self.assertEqual(done.returncode, 0, done.stderr)
        return [np.load(file) for file in files]


class Definitions(ReferenceTest):
    def test_what_mlir_miscompiles_is_right_and_is_caught(self):
        for name, (wrong_pass, text, inputs, expected) in MISCOMPILED.items():
            with self.subTest(name):
                results = self.results(text, inputs, len(expected))
                self.assertEqual([result.tolist() for result in results], expected)
                config = self.write(
                    "wrong.yaml",
                    "version: 1\nextends: reference\n"
                    f"pipeline: [{{after: prepare, passes: '{wrong_pass}'}}]",
                )
                checked = self.graft_run(text, inputs, f"--config={config}", "--bisect")
                self.assertIn("elements differ", checked.stderr)
                self.assertIn(f"after the pass '{wrong_pass.partition('{')[0]}'", checked.stderr)

    def test_a_loop_does_not_copy_the_tensor_that_it_carries(self):
        # With a copy in each step, it would move four terabytes.
        written, kept = self.results(CARRIED, [3], 2)
        steps = np.arange(len(written))
        np.testing.assert_array_equal(written, np.where(steps % 2, steps, 6))
        np.testing.assert_array_equal(kept, 3)

    def test_threads_of_a_forall_see_the_old_tensor(self):
        self.assertEqual(self.results(ROTATE, [np.int32([1, 2, 3])])[0].tolist(), [3, 1, 2])

    def test_classes_of_floats(self):
        # The bits of the least and the greatest normal number, and of infinity.
        formats = {
            "f8E5M2": (0x04, 0x7B, 0x7C),
            "f8E4M3FN": (0x08, 0x7E, None),
            "f8E4M3FNUZ": (0x08, 0x7F, None),
            "f16": (0x0400, 0x7BFF, 0x7C00),
        }
        for element, (least, greatest, infinity) in formats.items():
            bits = 8 if element.startswith("f8") else 16
            ints, reals, flags = (f"tensor<{2**bits}x{e}>" for e in (f"i{bits}", element, "i1"))
            text = f"""func.func @f(%x: {ints}) -> ({flags}, {flags}) {{
              %f = arith.bitcast %x : {ints} to {reals}
              %normal = math.isnormal %f : {reals}
              %infinite = math.isinf %f : {reals}
              return %normal, %infinite : {flags}, {flags}
            }}"""
            x = np.arange(2**bits)
            normal, infinite = self.results(text, [x.astype(f"int{bits}")], 2)
            size = x % 2 ** (bits - 1)
            np.testing.assert_array_equal(normal, (least <= size) & (size <= greatest), element)
            np.testing.assert_array_equal(infinite, size == infinity, element)

    def test_unranked_tensors(self):
        x = floats(2, 3)
        np.testing.assert_array_equal(self.results(UNRANKED, [x])[0], x)

    def test_tosa_variables(self):
        self.assertEqual([r.tolist() for r in self.results(VARIABLE, [3], 2)], [[2, 2], [5, 5]])

    def test_a_sum_keeps_its_order_and_every_rounding(self):
        a, b = floats(3, 40), floats(37, 40)
        a[0] *= np.float32(1e-38)
        for element, narrow, widen, to_element in (
            ("f32", "bitcast", "bitcast", lambda x: x),
            ("bf16", "truncf", "extf", to_bf16),
        ):
            with self.subTest(element):
                total = np.zeros((3, 37), "f")
                for left, right in zip(to_element(a).T, to_element(b).T, strict=True):
                    total = to_element(total + to_element(np.outer(left, right)))
                text = PRODUCT.format(t=element, narrow=narrow, widen=widen)
                np.testing.assert_array_equal(self.results(text, [a, b])[0], total)

    def test_winograd_is_a_convolution(self):
        for fmr, taps in ((0, (1, 3)), (1, (3, 3)), (2, (5, 5))):
            with self.subTest(fmr):
                w, y = floats(2, *taps, 3), floats(1, 4, 8, 2)
                x = floats(1, 3 + taps[0], 7 + taps[1], 3)
                text = WINOGRAD.format(x=tensor(x), w=tensor(w), y=tensor(y), fmr=fmr)
                text = output_of("mlir-opt", "--transform-interpreter", stdin=text)
                self.assertIn("linalg.winograd_input_transform", text)
                windows = np.lib.stride_tricks.sliding_window_view(x, taps, (1, 2))
                expected = y + np.einsum("nhwcij,fijc->nhwf", windows, w)
                np.testing.assert_allclose(self.results(text, [x, w, y])[0], expected, atol=1e-4)

    def test_dynamic_shared_memory(self):
        flags = ("--config=reference-cuda", "--device=sim")
        self.assertEqual(self.results(KERNEL, [3, 3, 4], flags=flags)[0].tolist(), [2, 16])

    def test_the_gpu_reference_takes_control_flow_on_tensors(self):
        payload = SOURCE / "test/payloads/control_flow.mlir"
        output_of("graft-run", payload, "--config=reference-cuda", "--device=sim", "--check")


def binary(body, first="i32", second="i32", result="i32"):
    return f"func.func @f(%a: {first}, %b: {second}) -> {result} {{\n{body}\nreturn %r : {result}}}"


SHIFT = binary("%r = arith.shli %a, %b : i32")
QUOTIENT = binary("%r = arith.divsi %a, %b : i32")
CAST = binary("%r = arith.fptosi %a : f32 to i8", "f32", result="i8")
LANES = binary(
    """%x = vector.broadcast %b : i32 to vector<2x2xi32>
    %y = arith.shrui %x, %x : vector<2x2xi32>
    %r = vector.extract %y[1, 1] : i32 from vector<2x2xi32>"""
)
ELEMENT = binary("%r = memref.load %a[%b] : memref<4xi32>", "memref<4xi32>", "index")
SLICE = binary(
    "%r = tensor.extract_slice %a[%b] [2] [1] : tensor<4xi32> to tensor<2xi32>",
    *("tensor<4xi32>", "index", "tensor<2xi32>"),
)
CALLED = """
!t = tensor<?xi32>
func.func private @add(%a: !t, %b: !t) -> tensor<2xi32> {
  %sum = arith.addi %a, %b : !t
  %r = tensor.cast %sum : !t to tensor<2xi32>
  return %r : tensor<2xi32>
}
""" + binary("%r = call @add(%a, %b) : (!t, !t) -> tensor<2xi32>", "!t", "!t", "tensor<2xi32>")
# One op makes poison, and another leaves it out.
UNSELECTED = "!t = tensor<8xi8>\n" + binary(
    """%width = arith.constant dense<8> : !t
    %shifted = arith.shli %a, %b : !t
    %fits = arith.cmpi ult, %b, %width : !t
    %r = arith.select %fits, %shifted, %a : tensor<8xi1>, !t""",
    *["!t"] * 3,
)
LOGARITHMS = """
func.func @f(%a: f32, %b: f32, %unused: memref<2xf32>) -> (f32, f32) {
  %x = math.log %a : f32
  %y = math.log %b : f32
  return %x, %y : f32, f32
}"""


class Verdicts(ReferenceTest):
    def assert_shows_nothing(self, done, *words):
        self.assertEqual(done.returncode, 1, done.stderr)
        for word in (*words, "with --input"):
            self.assertIn(word, done.stderr)
        self.assertNotRegex(done.stdout + done.stderr, "matches|differ|first change")

    def test_undefined_behavior_is_named(self):
        for text, inputs, message in (
            (SHIFT, [1, 32], "f.mlir:2:6: error: assertion failed: undefined behavior: 'arith.shl"),
            (LANES, [0, -1], "shifts by 32 bits or more, or by a negative amount"),
            (QUOTIENT, [1, 0], "'arith.divsi' divides by zero"),
            (QUOTIENT, [-(2**31), -1], "divides the least integer by -1"),
            (CAST, [128, 0], "converts a float that its integer cannot hold"),
            (ELEMENT, [0, 4], "'memref.load' has an index out of bounds"),
            (SLICE, [0, 3], "'tensor.extract_slice' has an index out of bounds"),
            (CALLED, ["random:2", "random:3"], "has extents that disagree"),
        ):
            with self.subTest(message):
                done = self.graft_run(text, inputs, "--config=cpu", "--bisect")
                self.assert_shows_nothing(done, message)

    def test_undefined_behavior_in_a_kernel(self):
        done = self.graft_run(KERNEL, [3, 3, 40], "--config=cuda", "--device=sim", "--check")
        self.assert_shows_nothing(done, "'arith.shli' shifts by 32 bits or more")

    def test_what_is_just_defined_passes(self):
        for text, inputs in (
            (SHIFT, [1, 31]),
            (CAST, [-128.5, 0]),
            (SLICE, [0, 2]),
            (UNSELECTED, ["random", np.arange(4, 12, dtype=np.int8)]),
        ):
            with self.subTest(text):
                done = self.graft_run(text, inputs, "--config=cpu", "--check")
                self.assertIn("matches", done.stdout, done.stderr)
                self.assertEqual(done.stderr, "")

    def test_results_without_a_finite_number(self):
        done = self.graft_run(LOGARITHMS, [-1, 0, 1], "--config=cpu", "--bisect")
        self.assert_shows_nothing(done, "error: every result of 'f' is NaN or infinite")
        done = self.graft_run(LOGARITHMS, [2, -1, 1], "--config=cpu", "--check")
        self.assertEqual(done.returncode, 0)
        self.assertIn("warning: all of result 1 is NaN or infinite", done.stderr)

    def test_tuning_needs_a_meaningful_check(self):
        payload = self.write("f.mlir", SHIFT)
        flags = ["--config=cpu", "--input=1", "--input=40", "-o", self.folder / "best.yaml"]
        done = run("graft-tune", payload, *flags, cwd=self.folder)
        self.assert_shows_nothing(done, "undefined behavior")

    def test_the_tolerance_is_that_of_an_op_on_buffers(self):
        text = """func.func @f(%x: memref<2x9xf32>, %y: memref<2x9xf32>) {
          linalg.softmax dimension(1) ins(%x : memref<2x9xf32>) outs(%y : memref<2x9xf32>)
          return
        }"""
        done = self.graft_run(text, [], "--config=cpu", "--check")
        self.assertIn("within 0.0002", done.stdout, done.stderr)


if __name__ == "__main__":
    unittest.main()
