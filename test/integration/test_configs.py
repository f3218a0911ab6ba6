"""The config format: what it resolves to, how it may be saved, and each mistake."""

import re
import unittest

from harness import EXAMPLE, FolderTest, output_of, run

SCHEDULE = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @mark(%root: !transform.any_op) {
    %size = transform.tune.knob<"size"> options = [1] -> !transform.any_param
    %text = transform.tune.knob<"text"> options = [1] -> !transform.any_param
    transform.annotate %root "x.size" = %size : !transform.any_op, !transform.any_param
    transform.annotate %root "x.text" = %text : !transform.any_op, !transform.any_param
    transform.yield
  }
}"""
BASE = """\
version: 1
plugins: [core]
params:
  size: {default: 4, options: [2, 4], help: A size.}
  text: "12"
  cleanup: cse
pipeline:
  - name: mark
    schedule: mark.mlir
    entry: mark
  - name: clean
    passes: ${cleanup}
"""


class ConfigTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("mark.mlir", SCHEDULE)
        self.base = self.write("base.yaml", BASE)


class Resolution(ConfigTest):
    def stages(self, text):
        config = self.write("sub/child.yaml", "version: 1\n" + text)
        printed = output_of("graft-opt", f"--config={config}", "--print-config")
        return re.findall(r'- {(?:name: "(\w+)", )?(?:passes: "([\w-]+)"|schedule)', printed)

    def test_params_reach_knobs_with_their_types(self):
        self.assertIn(
            'x.size = 4 : i64, x.text = "12"', output_of("graft-opt", "--config", self.base)
        )

    def test_text_stays_text(self):
        text = "a\"b' }{ ${size}, é"
        printed = output_of("graft-opt", f"--config={self.base}", f"--set=text={text}")
        self.assertIn(r'''x.text = "a\22b' }{ ${size}, \C3\A9"''', printed)

    def test_extends_merges_params(self):
        config = self.write("a.yaml", "version: 1\nextends: base.yaml\nparams: {size: 8}")
        printed = output_of("graft-opt", f"--config={config}", "--print-config")
        self.assertIn('size: {default: 8, options: [2, 4], help: "A size."}', printed)

    def test_stage_edits(self):
        stages = self.stages("""extends: ../base.yaml
pipeline:
  - {after: mark, passes: inline}
  - {passes: mem2reg}
  - {after: mark, passes: sccp}
  - {replace: clean, passes: sroa}
  - {before: mark, name: first, passes: symbol-dce}""")
        expected = [("first", "symbol-dce"), ("mark", ""), ("", "inline"), ("", "sccp")]
        self.assertEqual(stages, [*expected, ("clean", "sroa"), ("", "mem2reg")])

    def test_pipeline_without_edits_replaces(self):
        stages = self.stages("extends: ../base.yaml\npipeline: [{passes: sccp}]")
        self.assertEqual(stages, [("", "sccp")])

    def test_include(self):
        stages = self.stages("params: {cleanup: sccp}\npipeline: [{include: ../base.yaml}]")
        self.assertEqual(stages, [("mark", ""), ("clean", "sccp")])

    def test_anchored_passes_run(self):
        flag = "--set=cleanup=builtin.module(func.func(cse))"
        payload = "func.func @f() {\n %c = arith.constant 1 : i32\n return\n}"
        printed = output_of("graft-opt", f"--config={self.base}", flag, stdin=payload)
        self.assertNotIn("arith.constant", printed)

    def test_printed_config_is_the_same_config(self):
        copy = self.write("copy.yaml", output_of("graft-opt", "--config=cuda", "--print-config"))
        outputs = [
            output_of("graft-opt", EXAMPLE, "--emit=ptx", "--config", c) for c in ("cuda", copy)
        ]
        self.assertEqual(*outputs)

    def test_as_people_save_it(self):
        expected = output_of("graft-opt", f"--config={self.base}")
        self.write("a b, é's/mark.mlir", SCHEDULE)
        flow = """--- # A comment.
{'version': "1", params: {size: &four 4, text: '12', other: *four},
 pipeline: [&stage {schedule: "mark.mlir", entry: mark}, {<<: *stage, name: again}]}
..."""
        for data in (BASE.replace("\n", "\r\n"), "\ufeff" + BASE, BASE.encode("utf-16"), flow):
            config = self.write("a b, é's/c.yaml", data)
            self.assertEqual(output_of("graft-opt", f"--config={config}"), expected)


class Mistakes(ConfigTest):
    def check(self, text, place, *words):
        config = self.write("bad.yaml", text)
        self.assert_fails(run("graft-opt", f"--config={config}"), f"bad.yaml:{place}", "^", *words)

    def test_version(self):
        self.check("", "1:1", "expected the key 'version: 1'")
        self.check("version: one", "1:10", "positive integer")
        self.check("\ufeffversion: 2\nnew_key: 1", "1:10", "upgrade Graft")
        self.check("- version", "1:1", "to be a map, found a list")

    def test_each_at_its_place(self):
        for text, place, words in (
            ("pipline: []", "2:1", "unknown key 'pipline' in the config; did you mean 'pipeline'?"),
            ("version: 1", "2:1", "duplicate key 'version'"),
            ("plugins: [a", "2:", "invalid YAML"),
            ("---\nversion: 1", "3:1", "found a second"),
            ("plugins: core", "2:10", "to be a list, found a single value"),
            ("plugins: [linlag]", "2:11", "did you mean 'linalg'?"),
            ("plugins: [./none.so]", "2:11", "cannot find the plugin"),
            ("extends: cdua", "2:10", "unknown config 'cdua'; did you mean 'cuda'?"),
            ("extends: none.yaml", "2:10", "cannot read the config"),
            ("extends: bad.yaml", "2:10", "extends or includes itself"),
            ("params: {a: {help: b}}", "2:13", "needs a 'default'"),
            ("params: {a: {default: 1, options: [b]}}", "2:36", "expected an integer"),
            ("params: {a b: 1}", "2:10", "as a param's name"),
            ("params: {a: }", "2:10", "found nothing"),
            ("pipeline: [{name: a}]", "2:12", "a stage needs"),
            ("pipeline: [{passes: cse, schedule: a}]", "2:26", "both 'passes' and 'schedule'"),
            ("pipeline: [{passes: cse, entry: a}]", "2:33", "only with 'schedule'"),
            ("pipeline: [{passes: cse, after: a}]", "2:33", "no inherited stage is named 'a'"),
            ("pipeline: [{schedule: none.mlir}]", "2:23", "cannot find the schedule"),
            ("pipeline: [{passes: cze}]", "2:21", "'cze' does not refer to a registered pass"),
            ("pipeline: [{passes: 'cse{a=1}'}]", "2:21", "no such option a"),
            ("pipeline: [{passes: '${a}'}]", "2:21", "unknown param 'a'"),
            ("pipeline: [{passes: '${a'}]", "2:21", "expected '}'"),
            ("target: {chip: sm_80}", "2:9", "needs a 'kind'"),
            ("target: {kind: cuda}", "2:16", "needs a 'chip'"),
            ("target: {kind: tpu}", "2:16", "unknown target kind 'tpu'"),
        ):
            with self.subTest(text):
                self.check("version: 1\n" + text, place, words)

    def test_limits(self):
        for depth in (40, 100_000):
            self.check("a: " + "[" * depth + "]" * depth, "1:", "limit of 32 levels")
        self.check("a: &a [*a]", "1:", "limit of 32 levels")
        bomb = "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 9}]\n" for i in range(12))
        self.check("k0: &k0 x\n" + bomb, "", "limit of 100000 values")
        self.check("version: 1\npipeline:\n" + "- include: base.yaml\n" * 70, "66:", "64 files")
        self.check("version: 1\npipeline:\n" + "- passes: cse\n" * 1001, "1003:", "1000 stages")
        large = self.write("large.yaml", "#" * (2 << 20))
        self.assert_fails(run("graft-opt", f"--config={large}"), "limit of 1 MiB")

    def test_flags(self):
        for flags, words in (
            (["--config=cpuu"], "unknown config 'cpuu'"),
            (["--config"], "needs a value"),
            (["--config=cuda", "--config=cuda"], "expected one --config"),
            (["--set=a=1"], "need a --config"),
            (["--config=cuda", "--set=tile_m"], "expected --set=KEY=VALUE"),
            (["--config=cuda", "--set=tile-m=1"], "did you mean 'tile_m'?"),
            (["--config=cuda", "--set=tile_m=1.5"], "expected an integer for the param 'tile_m'"),
        ):
            with self.subTest(flags):
                self.assert_fails(run("graft-opt", *flags), words)


if __name__ == "__main__":
    unittest.main()
