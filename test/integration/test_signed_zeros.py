"""A sum of -0.0 is -0.0 in every order, so no kernel may start one from +0.0 or pad one with it."""

import unittest

import numpy as np
from harness import FolderTest, output_of

# The op, and the shapes of its inputs and its init.
SUMS = [
    ("reduce { arith.addf } $ dimensions = [1]", (5, 67), (5,)),
    ("reduce { arith.addf } $ dimensions = [0]", (67, 5), (5,)),
    ("reduce { arith.addf } $ dimensions = [1]", (1, 20000), (1,)),
    ("matvec $", (5, 67), (67,), (5,)),
    ("matmul $", (9, 19), (19, 33), (9, 33)),
    ("matmul $", (8, 2051), (2051, 8), (8, 8)),
]
TARGETS = [["--config=cpu"], ["--config=cuda", "--device=sim"], ["--config=vulkan"]]


def tensor(shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


class SignedZeros(FolderTest):
    def check(self, payload, inputs, results, *flags):
        for i, array in enumerate(inputs):
            np.save(self.folder / f"in{i}.npy", array)
        flags += tuple(f"--input=in{i}.npy" for i in range(len(inputs)))
        flags += tuple(f"--output=out{i}.npy" for i in range(results))
        output_of("graft-run", self.write("f.mlir", payload), *flags, cwd=self.folder)
        for i in range(results):
            sums = np.load(self.folder / f"out{i}.npy")
            self.assertTrue((sums == 0).all() and np.signbit(sums).all(), f"result {i}: {sums}")

    def test_sums_and_products(self):
        arguments, inputs, body, results = [], [], "", []
        for i, (op, *shapes) in enumerate(SUMS):
            names, types = [f"%t{i}_{j}" for j in range(len(shapes))], list(map(tensor, shapes))
            arguments += map(": ".join, zip(names, types, strict=True))
            # A second factor is 1.
            values = [-0.0, 1, -0.0] if len(shapes) == 3 else [-0.0, -0.0]
            inputs += [np.full(*pair, "f4") for pair in zip(shapes, values, strict=True)]
            operands = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])})"
            operands += f" outs({names[-1]} : {types[-1]})"
            arrow = f" -> {types[-1]}" * op.endswith("$")
            body += f"%r{i} = linalg.{op.replace('$', operands)}{arrow}\n"
            results.append(types[-1])
        returned = ", ".join(f"%r{i}" for i in range(len(SUMS)))
        payload = f"""func.func @f({", ".join(arguments)}) -> ({", ".join(results)}) {{
          {body} return {returned} : {", ".join(results)} }}"""
        for flags in TARGETS:
            with self.subTest(flags[0]):
                self.check(payload, inputs, len(SUMS), *flags)

    def test_a_largest_zero_beside_exponentials(self):
        """Its sign shows in the results, as it does not in a softmax."""
        payload = """!rows = tensor<2x64xf32>
        func.func @f(%a: !rows) -> !rows {
          %lowest = arith.constant 0xFF800000 : f32
          %e = tensor.empty() : tensor<2xf32>
          %init = linalg.fill ins(%lowest : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>
          %max = linalg.reduce {arith.maximumf} ins(%a : !rows) outs(%init : tensor<2xf32>)
              dimensions = [1]
          %out = tensor.empty() : !rows
          %wide = linalg.broadcast ins(%max : tensor<2xf32>) outs(%out : !rows) dimensions = [1]
          %power = math.exp %a : !rows
          %scaled = arith.mulf %power, %wide : !rows
          %r = arith.negf %scaled : !rows
          return %r : !rows
        }"""
        zeros = np.full((2, 64), -0.0, "f4")
        zeros[0, 0] = zeros[1, 63] = 0
        self.check(payload, [zeros], 1, "--config=cpu")

    def test_complex_sums(self):
        payload = """func.func @f(%a: tensor<2x67xf32>) -> tensor<2xf32> {
          %zero = complex.constant [-0.0 : f32, -0.0 : f32] : complex<f32>
          %e = tensor.empty() : tensor<2xcomplex<f32>>
          %init = linalg.fill ins(%zero : complex<f32>) outs(%e : tensor<2xcomplex<f32>>)
              -> tensor<2xcomplex<f32>>
          %sums = linalg.reduce ins(%a : tensor<2x67xf32>) outs(%init : tensor<2xcomplex<f32>>)
              dimensions = [1] (%x: f32, %sum: complex<f32>) {
            %term = complex.create %x, %x : complex<f32>
            %next = complex.add %sum, %term : complex<f32>
            linalg.yield %next : complex<f32>
          }
          %out = tensor.empty() : tensor<2xf32>
          %r = linalg.map ins(%sums : tensor<2xcomplex<f32>>) outs(%out : tensor<2xf32>)
              (%z: complex<f32>, %old: f32) {
            %re = complex.re %z : complex<f32>
            %im = complex.im %z : complex<f32>
            %both = arith.addf %re, %im : f32
            linalg.yield %both : f32
          }
          return %r : tensor<2xf32>
        }"""
        inputs = [np.full((2, 67), -0.0, "f4")]
        for flags in TARGETS:
            with self.subTest(flags[0]):
                self.check(payload, inputs, 1, *flags)


if __name__ == "__main__":
    unittest.main()
