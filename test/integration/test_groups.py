"""Softmaxes, norms and attentions are one kernel each. property/layers checks their numbers."""

import re
import sys
import unittest

from harness import SOURCE, output_of

sys.path.append(str(SOURCE / "test/property"))
from graphs.layers import Layer
from graphs.program import Program


class Groups(unittest.TestCase):
    def check(self, config, stage, kernel):
        layers = {seed: layer for seed in range(60) if (layer := Layer(seed)).kernels}
        texts = [Program(layer, layer.results).text() for layer in layers.values()]
        flags = [f"--config={config}", f"--stop-after={stage}", "--split-input-file"]
        modules = output_of("graft-opt", *flags, stdin="// -----\n".join(texts)).split("// -----")
        for (seed, layer), module in zip(layers.items(), modules, strict=True):
            # An argument of bf16 is passed as bits, and a kernel may convert it.
            if all(a.type != "bf16" for a in layer.arguments):
                with self.subTest(seed=seed):
                    self.assertEqual(len(re.findall(kernel, module)), layer.kernels)
                    self.assertNotIn("linalg.yield", module)
                    self.assertNotIn("memref.alloc(", module)

    def test_cpu(self):
        self.check("cpu", "kernels", r"call @graft\.")

    def test_cuda(self):
        self.check("cuda", "tile", r"gpu\.launch ")


if __name__ == "__main__":
    unittest.main()
