"""graft-run --bench --profile. What is counted is known; no time is."""

import json
import unittest

from harness import FolderTest, output_of, run

PAYLOAD = """!a = tensor<?x32xf32>
!b = tensor<32x32xf32>
func.func @f(%a: !a, %b: !b, %v: tensor<99xf64>) -> (!a, tensor<99xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r = scf.for %i = %c0 to %c5 step %c1 iter_args(%sum = %a) -> !a {
    %m = linalg.matmul ins(%a, %b : !a, !b) outs(%sum : !a) -> !a
    scf.yield %m : !a
  }
  %s = arith.mulf %v, %v : tensor<99xf64> loc("</script>square")
  return %r, %s : !a, tensor<99xf64>
}"""
FLAGS = ["--config=cpu", "--bench", "--profile", "--repeat=3"]


class Profile(FolderTest):
    def setUp(self):
        super().setUp()
        self.file = self.write("k.mlir", PAYLOAD)

    def test_json(self):
        timing = json.loads(output_of("graft-run", self.file, *FLAGS, "--json", "--check"))
        profile = timing["profile"]
        kernels = {kernel["location"]: kernel for kernel in profile["kernels"]}
        product, square = kernels[f"{self.file}:8:10"], kernels["</script>square"]
        self.assertEqual(product["name"], "panels ?x32x32")
        self.assertEqual((product["calls"], product["flops"]), (5, 5 * 2 * 37 * 32 * 32))
        self.assertEqual(product["bytes"], 5 * 4 * (2 * 37 * 32 + 32 * 32))
        self.assertEqual((square["calls"], square["flops"], square["bytes"]), (1, 99, 2 * 99 * 8))
        self.assertAlmostEqual(product["gflops"], product["flops"] / product["seconds"] / 1e9)
        shares = [kernel["share"] for kernel in profile["kernels"]]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertAlmostEqual(sum(shares) + profile["other_share"], 1)

    def test_text(self):
        text = output_of("graft-run", self.file, *FLAGS, "--set=threads=2")
        self.assertRegex(text, r"% +5 +[\d.]+ +[\d.]+  panels \?x32x32 +\S*k.mlir:8:10\n")
        self.assertRegex(text, "% +outside the kernels\n$")

    def test_refusals(self):
        done = run("graft-run", self.file, "--config=cpu", "--profile")
        self.assert_fails(done, "--profile goes with --bench")
        done = run("graft-run", self.file, *FLAGS, "--device=qemu")
        self.assert_fails(done, "the device 'qemu' cannot time single kernels")


if __name__ == "__main__":
    unittest.main()
