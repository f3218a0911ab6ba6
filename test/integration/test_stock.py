"""Stock mlir-opt runs a config, by the flags that graft-opt prints."""

import unittest

from harness import EXAMPLE, SOURCE, FolderTest, output_of, run

PAYLOADS = SOURCE / "test/payloads"
KNOB = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @mark(%root: !transform.any_op {transform.readonly}) {
    %text = transform.tune.knob<"text"> = "" from options = [""] -> !transform.any_param
    transform.annotate %root "my.text" = %text : !transform.any_op, !transform.any_param
    transform.yield
  }
}"""


class Stock(FolderTest):
    def agreed(self, payload, *flags):
        response = self.write("flags", output_of("graft-opt", *flags, "--print-mlir-opt-flags"))
        theirs = run("mlir-opt", payload, f"@{response}", cwd="/")
        self.assertEqual((theirs.returncode, theirs.stderr), (0, ""))
        self.assertEqual(theirs.stdout, output_of("graft-opt", payload, *flags, "--emit=mlir"))
        return theirs.stdout

    def test_every_target(self):
        payloads = [EXAMPLE, PAYLOADS / "control_flow.mlir", PAYLOADS / "tosa_network.mlir"]
        for name in ("cpu", "cuda", "rocm", "vulkan"):
            for payload in payloads:
                with self.subTest(config=name, payload=payload.name):
                    self.agreed(payload, f"--config={name}")

    def test_params(self):
        for config, setting in (("cuda", "tile_m=32"), ("cpu", "cpu=x86-64"), ("cpu", "threads=2")):
            changed = self.agreed(EXAMPLE, f"--config={config}", f"--set={setting}")
            default = output_of("graft-opt", EXAMPLE, f"--config={config}", "--emit=mlir")
            self.assertTrue(changed != default, setting)

    def test_stop_after(self):
        self.assertIn("gpu.launch ", self.agreed(EXAMPLE, "--config=cuda", "--stop-after=tile"))

    def test_any_path_and_any_text(self):
        odd = "a \"b' \\ {c,d=@"
        self.write(f"{odd}/mark.mlir", KNOB)
        stages = "[{schedule: mark.mlir, entry: mark}, passes: builtin.module(cse)]"
        config = self.write(
            f"{odd}/c.yaml", f"{{version: 1, params: {{text: x}}, pipeline: {stages}}}"
        )
        printed = self.agreed(EXAMPLE, f"--config={config}", f"--set=text={odd})\n")
        self.assertIn(r'''my.text = "a \22b' \\ {c,d=@)\0A"''', printed)

    def test_needs_a_config(self):
        self.assert_fails(run("graft-opt", "--print-mlir-opt-flags"), "needs a --config")


if __name__ == "__main__":
    unittest.main()
