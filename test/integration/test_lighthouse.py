"""The pipeline files of llvm/lighthouse, as configs."""

import unittest

from harness import FolderTest, output_of, run

PAYLOAD = """
func.func @f(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.add ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
                  outs(%b : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}"""
SEQUENCE = """
  transform.named_sequence @NAME(%root: !transform.any_op) {
    transform.annotate %root "x.NAME" : !transform.any_op
    transform.yield
  }"""


class Lighthouse(FolderTest):
    def pipeline(self, name, *stages):
        return self.write(name, "Pipeline:\n" + "".join(f"  - {stage}\n" for stage in stages))

    def schedule(self, *names):
        body = "".join(SEQUENCE.replace("NAME", name) for name in names)
        self.write("s.mlir", f"module attributes {{transform.with_named_sequence}} {{{body}}}")

    def compile(self, config, *flags, **options):
        return output_of("graft-opt", "--config", config, *flags, stdin=PAYLOAD, **options)

    def stock(self, passes):
        return output_of("mlir-opt", f"--pass-pipeline=builtin.module({passes})", stdin=PAYLOAD)

    def test_same_as_stock(self):
        self.pipeline("lib/tile.yaml", 'pass: "func.func(affine-loop-tile{tile-sizes=$2D_tile})"')
        self.pipeline(
            "lib/loops.yaml",
            'pass: "one-shot-bufferize{bufferize-function-boundaries=$whole}"',
            "pass: convert-linalg-to-affine-loops",
            "include: tile.yaml {\n        2D_tile=$tile\n      }",
        )
        top = self.pipeline(
            "top.yaml", "include: lib/loops.yaml {tile=$tile whole=True}", "bundle: CleanupBundle"
        )
        expected = self.stock(
            "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-affine-loops,"
            "func.func(affine-loop-tile{tile-sizes=2,4}),cse,canonicalize"
        )
        self.assertIn("step 4", expected)
        self.assertEqual(self.compile(top, "--set=tile=[2,4]"), expected)
        copy = self.write("copy.yaml", self.compile(top, "--set=tile=[2,4]", "--print-config"))
        self.assertEqual(self.compile(copy), expected)
        for use in ("extends: top.yaml", "pipeline: [include: top.yaml]"):
            config = self.write("graft.yaml", f"version: 1\nparams: {{tile: '2,4'}}\n{use}")
            self.assertEqual(self.compile(config), expected)
        stopped = self.compile(top, "--set=tile=2", "--stop-after=one-shot-bufferize")
        self.assertEqual(stopped, self.stock("one-shot-bufferize{bufferize-function-boundaries}"))

    def test_which_sequence_runs(self):
        for names, stage, expected in (
            (["a", "b"], "transform: s.mlir", "a"),
            (["a", "b"], "schedule: s.mlir[seq=b]", "b"),
            (["a", "__transform_main"], "transform: s.mlir", "__transform_main"),
        ):
            self.schedule(*names)
            top = self.pipeline("top.yaml", stage)
            copy = self.write("copy.yaml", self.compile(top, "--print-config"))
            for config in (top, copy):
                self.assertIn(f"attributes {{x.{expected}}}", self.compile(config))

    def test_search_paths(self):
        self.pipeline("descriptors/general.yaml", "pass: linalg-generalize-named-ops")
        inside = self.pipeline("descriptors/x86/top.yaml", "include: general.yaml")
        self.assertIn("linalg.generic", self.compile(inside))
        outside = self.pipeline("top.yaml", "include: general.yaml")
        env = {"GRAFT_LIGHTHOUSE_PATH": f"/nowhere:{self.folder}/descriptors"}
        self.assertIn("linalg.generic", self.compile(outside, env=env))
        self.pipeline("descriptors/x86/general.yaml", "pass: cse")
        self.assertIn("linalg.add", self.compile(inside))

    def test_mistakes(self):
        self.schedule("a")
        self.pipeline("inner.yaml", "pass: $which")
        for stage, place, words in (
            ('schedule: "x/tile.py[gen=g]{n=$n}"', "top.yaml:3:16", "Python stage 'x/tile.py'"),
            ("transform: tile.py", "top.yaml:3:16", "Python stage 'tile.py'"),
            ("pass: cze", "top.yaml:3:11", "did you mean 'cse'?"),
            ("pas: cse", "top.yaml:3:5", "did you mean 'pass'?"),
            ("{pass: cse, include: a}", "top.yaml:3:17", "expected one key"),
            ("pass: cse,$next", "top.yaml:3:15", "--set=next="),
            ("include: inner.yaml {wich=cse}", "inner.yaml:2:11", "'$which' has no value"),
            ("include: inner.yaml {which=cze}", "inner.yaml:2:11", "did you mean 'cse'?"),
            ("include: inner.yaml {which=cse", "top.yaml:3:25", "expected 'file'"),
            ("include: none.yaml", "top.yaml:3:14", "cannot read"),
            ("include: top.yaml", "top.yaml:3:14", "includes itself"),
            ("transform: none.mlir", "top.yaml:3:16", "cannot find the schedule"),
            ("transform: s.mlir[seq=b]", "top.yaml:3:23", "no sequence named 'b'"),
            ("transform: s.mlir[gen=b]", "top.yaml:3:23", "unknown argument 'gen'"),
            ("bundle: CleanBundle", "top.yaml:3:13", "did you mean 'CleanupBundle'?"),
        ):
            with self.subTest(stage):
                top = self.pipeline("top.yaml", "pass: cse", stage)
                self.assert_fails(run("graft-opt", "none.mlir", "--config", top), place, words)
        flags = ["--config", self.folder / "inner.yaml", "--set=which=cse", "--set=wich=cse"]
        self.assert_fails(run("graft-opt", *flags), "unknown variable 'wich'; did you mean 'which'")
        self.assert_fails(run("graft-opt", "--config", self.pipeline("top.yaml")), "at least one")


if __name__ == "__main__":
    unittest.main()
