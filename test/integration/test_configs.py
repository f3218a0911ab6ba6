"""The config format: what it resolves to, how it may be saved, and each mistake."""

import json
import os
import re
import shutil
import unittest

import jsonschema
import yaml
from harness import BUILD, EXAMPLE, PLUGINS, SOURCE, FolderTest, output_of, run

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
SCHEMA = json.loads((BUILD / "share/graft/config.schema.json").read_text())
ODD_FOLDER = 'a b, é\'s "q" }{ $x #1'


def fits_schema(text):
    return jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text))


class ConfigTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("mark.mlir", SCHEDULE)
        self.base = self.write("base.yaml", BASE)


class Resolution(ConfigTest):
    def stages(self, text):
        config = self.write("sub/child.yaml", "version: 1\n" + text)
        self.assertTrue(fits_schema(config.read_text()))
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
        self.write(f"{ODD_FOLDER}/mark.mlir", "\ufeff" + SCHEDULE.replace("\n", "\r\n"))
        flow = """--- # A comment.
{'version': "1", params: {size: &four 4, text: '12', other: *four},
 pipeline: [&stage {schedule: "mark.mlir", entry: mark}, {<<: *stage, name: again}]}
..."""
        tabs = BASE.replace(": ", ":\t").replace("\n", "\t\n")
        ends = [BASE.replace("\n", end) for end in ("\r\n", "\r")]
        wide = [("\ufeff" + BASE).encode(code) for code in ("utf-16-le", "utf-16-be", "utf-32-le")]
        for data in ("\ufeff" + BASE, flow, tabs, *ends, *wide):
            with self.subTest(data):
                config = self.write(f"{ODD_FOLDER}/c.yaml", data)
                self.assertEqual(output_of("graft-opt", f"--config={config}"), expected)

    def test_options_on_lines_of_their_own(self):
        text = """version: 1
params: {"null": 1}
pipeline:
- passes: |
    canonicalize{top-down
    max-iterations=2}"""
        printed = output_of("graft-opt", "--config", self.write("c.yaml", text), "--print-config")
        self.assertIn("canonicalize{top-down max-iterations=2}", printed)
        output_of("graft-opt", "--config", self.write("c.yaml", printed))

    def test_plugin_in_an_odd_folder(self):
        config = self.write(f"{ODD_FOLDER}/c.yaml", "version: 1\nplugins: [./libMine.so]")
        plugin = shutil.copy(PLUGINS / "libGraftSCF.so", config.parent / "libMine.so")
        listed = output_of("graft-opt", f"--config={config}", "--list-plugins")
        self.assertIn(f"loaded  {plugin}", listed)

    def test_config_from_a_pipe(self):
        text = "version: 1\ndescription: Piped."
        printed = output_of("graft-opt", "--config=/dev/stdin", "--print-config", stdin=text)
        self.assertIn("Piped.", printed)

    def test_new_params_that_are_used(self):
        self.write("more.mlir", SCHEDULE.replace('"size"', '"sizes"'))
        middle = """version: 1
extends: base.yaml
params: {sizes: 1, cleanups: sccp}
pipeline: [{after: mark, name: more, schedule: more.mlir, entry: mark}]"""
        self.write("middle.yaml", middle)
        top = "version: 1\nextends: middle.yaml\npipeline: [{replace: more, passes: '${cleanups}'}]"
        result = run("graft-opt", f"--config={self.write('top.yaml', top)}")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_doubtful_things_only_warn(self):
        for text, words in (
            ("extends: base.yaml\nparams: {owner: me}", "3:10: warning: the param 'owner'"),
            ("pipeline: [passes: elsewhere.region(cse)]", "2:20: warning: unknown op"),
        ):
            result = run("graft-opt", "--config", self.write("c.yaml", "version: 1\n" + text))
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn(words, result.stderr)

    def test_entry_from_a_library(self):
        self.write("empty.mlir", "module attributes {transform.with_named_sequence} {}")
        config = self.write("c.yaml", "version: 1\npipeline: [{schedule: empty.mlir, entry: mark}]")
        self.write("library.mlir", SCHEDULE.replace("options", "= 1 from options"))
        flag = "--transform-preload-library=transform-library-paths=library.mlir"
        self.assertIn("x.size", output_of("graft-opt", flag, "--config", config, cwd=self.folder))

    def test_flags_show_each_stage(self):
        for flag, form in (
            ("--mlir-timing", "stage '{}'"),
            ("--mlir-print-ir-before-all", "IR Dump Before stage '{}'"),
            ("--mlir-print-ir-after-all", "IR Dump After stage '{}'"),
            ("--dump-pass-pipeline", "stage-{}{{runs="),
        ):
            for name in ("mark", "clean"):
                printed = run("graft-opt", "--config", self.base, flag).stderr
                self.assertIn(form.format(name), printed)
        command = ["graft-opt", "--config", self.base, "--mlir-print-ir-after-all"]
        printed = run(*command, "--mlir-print-ir-after-change").stderr
        self.assertEqual(re.findall(r"After stage '(\w+)'", printed), ["mark"])
        output_of(*command, f"--mlir-print-ir-tree-dir={self.folder}/tree")
        for name in ("mark", "clean"):
            self.assertEqual(len(list(self.folder.rglob(f"*_stage-{name}.mlir"))), 1)
        self.write("base.yaml", BASE.replace("size:", "other:"))
        printed = run("graft-opt", "--config", self.base, "--mlir-print-ir-after-failure").stderr
        self.assertIn("IR Dump After stage 'mark' Failed", printed)


class Schema(FolderTest):
    def test_shipped_configs(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        for path in (SOURCE / "configs").rglob("*.yaml"):
            with self.subTest(path.name):
                self.assertTrue(fits_schema(path.read_text()))
        for line in output_of("graft-opt", "--list-configs").splitlines():
            result = run("graft-opt", "--config", line.split()[0], "--print-config")
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertTrue(fits_schema(result.stdout))

    def test_same_names_as_the_reader(self):
        """The reader lists what it knows when it meets a name that is like none of them."""
        top, parts = SCHEMA["properties"], SCHEMA["definitions"]
        for text, names in (
            ("?: 1", top),
            ("params: {a: {?: 1}}", parts["param"]["properties"]),
            ("pipeline: [?: 1]", parts["stage"]["properties"]),
            ("target: {?: 1}", top["target"]["properties"]),
        ):
            config = self.write("c.yaml", "version: 1\n" + text.replace("?", "z" * 9))
            listed = re.search("expected one of (.*)", run("graft-opt", "--config", config).stderr)
            self.assertCountEqual(re.findall(r"\w+", listed[1]), names)

    def test_targets_and_outputs_are_left_to_plugins(self):
        text = "version: 1\ntarget: {kind: zzzzzzzzz}\nemit: wasm"
        self.assertTrue(fits_schema(text))
        result = run("graft-opt", "--config", self.write("c.yaml", text))
        self.assert_fails(
            result, "c.yaml:2:", *SCHEMA["properties"]["target"]["properties"]["kind"]["examples"]
        )


class Mistakes(ConfigTest):
    def check(self, text, place, *words):
        config = self.write("bad.yaml", text)
        result = run("graft-opt", "no-such-payload.mlir", f"--config={config}")
        self.assert_fails(result, f"bad.yaml:{place}", "^", *words)
        return result

    def test_version(self):
        self.check("", "1:1", "expected the key 'version: 1'")
        self.check("version: one", "1:10", "positive integer")
        self.check("\ufeffversion: 2\nnew_key: 1", "1:10", "upgrade Graft")
        self.check("```yaml\nversion: 1\n```", "1:1", "Markdown's fence")
        self.check("- version", "1:1", "to be a map, found a list")

    def test_form(self):
        """The schema refuses each of these too."""
        for text, place, words in (
            ("pipline: []", "2:1", "unknown key 'pipline' in the config; did you mean 'pipeline'?"),
            ("plugins: core", "2:10", "to be a list, found a single value"),
            ("params: {a b: 1}", "2:10", "as a param's name"),
            ("params: {a: }", "2:10", "found nothing"),
            ("params: {a: [1]}", "2:13", "found a list"),
            ("pipeline: [{name: a}]", "2:12", "a stage needs"),
            ("pipeline: [{passes: cse, schedule: a}]", "2:26", "both 'passes' and 'schedule'"),
            ("pipeline: [{passes: cse, entry: a}]", "2:33", "only with 'schedule'"),
            ("pipeline: [{passes: cse, after: a}]", "2:33", "no inherited stage is named 'a'"),
            ("extends: base.yaml\npipeline: [{passes: cse, after: a, before: a}]", "3:36", "both"),
            ("target: {chip: sm_80}", "2:9", "needs a 'kind'"),
        ):
            with self.subTest(text):
                self.check("version: 1\n" + text, place, words)
                self.assertFalse(fits_schema("version: 1\n" + text))

    def test_meaning(self):
        for text, place, words in (
            ("version: 1", "2:1", "duplicate key 'version'"),
            ("plugins: [a", "2:", "invalid YAML"),
            ("params:\n\ta: 1\n\tb: 2", "3:1", "a tab cannot indent a line"),
            ("params:\n\ta: 1", "3:1", "a tab cannot indent a line"),
            ("extends:\xa0a\nemit: b", "", "no-break space"),
            ("---\nversion: 1", "3:1", "found a second"),
            ("target: {kind: zzz}", "2:16", "unknown target kind 'zzz'"),
            ("emit: cubim", "2:7", "did you mean 'cubin'?"),
            ("plugins: [linlag]", "2:11", "did you mean 'linalg'?"),
            ("plugins: [./none.so]", "2:11", "cannot find the plugin"),
            ("extends: cdua", "2:10", "unknown config 'cdua'; did you mean 'cuda'?"),
            ("extends: none.yaml", "2:10", "cannot read the config"),
            ("extends: bad.yaml", "2:10", "extends or includes itself"),
            ("extends: base.yaml\nparams: {sise: 2}", "3:10", "did you mean 'size'?"),
            ("params: {sise: 2}\npipeline: [include: base.yaml]", "2:10", "did you mean 'size'?"),
            ("extends: base.yaml\nparams: {size: big}", "3:16", "expected an integer"),
            ("params: {a: {help: b}}", "2:13", "needs a 'default'"),
            ("params: {a: {default: 1, options: [b]}}", "2:36", "expected an integer"),
            ("pipeline: [{schedule: none.mlir}]", "2:23", "cannot find the schedule"),
            ("pipeline: [{schedule: mark.mlir}]", "2:23", "no sequence named '__transform_main'"),
            ("pipeline: [{schedule: mark.mlir, entry: marc}]", "2:41", "did you mean 'mark'?"),
            ("target: {kind: cuda}", "2:16", "needs a 'chip'"),
        ):
            with self.subTest(text):
                self.check("version: 1\n" + text, place, words)

    def test_caret_is_on_the_word(self):
        """`@` marks the word. Before it lie a comment, a param, and the same words used rightly."""
        head = """version: 1
params: {first: "canonicalize{max-iterations=2},sccp"}
pipeline:
  - passes: &anchor >- # cse
      ${first},func.func(cse),
      """
        for passes, words in (
            ("cse,@cze", "'cze' does not refer to a registered pass or pass pipeline; did you"),
            ("func.func(@canonicalise)", "did you mean 'canonicalize'?"),
            ("@buffer-dealocation-pipeline", "did you mean 'buffer-deallocation-pipeline'?"),
            ("cse{@a=1}", "no such option a of the pass 'cse', which has none"),
            ("canonicalize{top-down @max-iteration=1}", "did you mean 'max-iterations'?"),
            ("canonicalize{max-iterations=@many}", "invalid value 'many' for the option"),
            ("canonicalize{region-simplify=@agressive}", "did you mean 'aggressive'?"),
            ("sparsifier{@v1=2}", "did you mean 'vl'?"),
            ('graft-if-present{dialect=tosa pipeline="cse,\n      @cze"}', "did you mean 'cse'?"),
            ("graft-if-present{pipeline={cse{@a}}}", "no such option a"),
            ("inline{default-pipeline=@cze}", "did you mean 'cse'?"),
            ("@func.fnuc(cse)", "did you mean 'func.func'?"),
            ("@fnuc.func(cse)", "did you mean 'func.func'?"),
            ("@scf.for(cse)", "isolated from above"),
            ("@tosa-to-linalg", "write 'func.func(tosa-to-linalg)'"),
            ("func.func(@gpu-kernel-outlining)", "it runs on 'builtin.module'"),
            ("func.func(@tosa-to-linalg-pipeline)", "cannot run on 'func.func'"),
            ("cse @sccp", "expected ','"),
            ("cse,@,cse", "expected the name of a pass"),
            ("func.func@(cse", "has no ')'"),
            ("cse@)", "closes nothing"),
            ("cse@{a", "has no '}'"),
            ("cse,@${frist}", "unknown param 'frist'; did you mean 'first'?"),
            ("cse,@${a", "expected '}'"),
        ):
            with self.subTest(passes):
                lines = (head + passes).partition("@")[0].split("\n")
                place = f"{len(lines)}:{len(lines[-1]) + 1}:"
                result = self.check(head + passes.replace("@", ""), place, words)
                self.assertEqual(len(result.stderr.splitlines()), 3, result.stderr)

    def test_caret_however_it_is_saved(self):
        text = (
            'version: 1 # é\npipeline:\n- passes: "inline{default-pipeline=\\"cse\\"},\n    cze"\n'
        )
        for data in (text, text.replace("\n", "\r\n"), "\ufeff" + text, text.encode("utf-16")):
            self.check(data, "4:5:", "did you mean 'cse'?")

    def test_schedule_of_a_later_stage(self):
        config = self.write("c.yaml", BASE + "  - {schedule: late.mlir, entry: mark}")
        typed = SCHEDULE.replace("!transform.any_param", "!transform.param<i64>")
        for schedule, words in (
            (SCHEDULE.replace("annotate", "anotate"), "late.mlir:6:5: error"),
            (SCHEDULE.replace("yield", "yield %root : !transform.any_op"), "late.mlir:8:5: error"),
            (typed, "expected a value of type 'i64' for the param 'text', got '12'"),
        ):
            self.write("late.mlir", schedule)
            for flag in ("no-such-payload.mlir", "--print-config", "--stop-after=mark"):
                result = run("graft-opt", f"--config={config}", flag)
                self.assert_fails(result, words, "c.yaml:13:16: note")

    def test_target_when_it_does_not_run(self):
        for text, words in (
            ("target: {kind: cuda, chip: sm_81}", "sm_80"),
            ("target: {kind: cpu, chip: native}\nemit: cubin", "cannot emit 'cubin'"),
        ):
            config = self.write("c.yaml", f"version: 1\nextends: base.yaml\n{text}")
            for flag in ("--print-config", "--stop-after=mark"):
                self.assert_fails(run("graft-opt", f"--config={config}", flag), "c.yaml:", words)

    def test_not_a_file(self):
        os.mkfifo(self.folder / "pipe")
        for path, words in (
            (self.folder / "pipe", "nothing writes to this pipe"),
            (self.folder, "Is a directory"),
            ("/dev/zero", "limit of 1 MiB"),
        ):
            self.assert_fails(run("graft-opt", f"--config={path}"), path, words)

    def test_limits(self):
        for depth in (40, 100_000):
            self.check("a: " + "[" * depth + "]" * depth, "1:", "limit of 32 levels")
        self.check("a: &a [*a]", "1:", "limit of 32 levels")
        bomb = "".join(f"k{i + 1}: &k{i + 1} [{f'*k{i}, ' * 9}]\n" for i in range(12))
        self.check("k0: &k0 x\n" + bomb, "", "limit of 100000 values")
        self.check("version: 1\npipeline:\n" + "- include: base.yaml\n" * 70, "66:", "64 files")
        self.check("version: 1\npipeline:\n" + "- passes: cse\n" * 1001, "1003:", "1000 stages")
        deep = "any(" * 50_000 + "cse" + ")" * 50_000
        self.check(f"version: 1\npipeline:\n- passes: {deep}", "3:", "limit of 32 levels")
        wide = f"version: 1\nparams: {{a: {'x' * 9999}}}\nemit: {'${a}' * 9999}"
        self.check(wide, "3:", "limit of 1 MiB a value")
        for i in range(30):
            self.write(f"{i}.yaml", "version: 1\npipeline:\n" + f"- include: {i + 1}.yaml\n" * 2)
        self.write("30.yaml", "version: 1")
        self.assert_fails(run("graft-opt", f"--config={self.folder}/0.yaml"), "limit of 64 files")
        large = self.write("large.yaml", "#" * (2 << 20))
        self.assert_fails(run("graft-opt", f"--config={large}"), "limit of 1 MiB")

    def test_flags(self):
        for flags, words in (
            (["--config=cpuu"], "unknown config 'cpuu'"),
            (["--config"], "needs a value"),
            (["--config=cuda", "--config=cuda"], "expected one --config"),
            (["--set=a=1"], "need a --config"),
            (["--config", self.base, "--set=size"], "expected --set=KEY=VALUE"),
            (["--config", self.base, "--set=sise=1"], "did you mean 'size'?"),
            (["--config", self.base, "--set=size=1.5"], "expected an integer for the param 'size'"),
            (["--config", self.base, "--set=cleanup=cze"], "base.yaml:12:13: error: 'cze'"),
            (["--config", self.base, "--stop-after=marc"], "did you mean 'mark'?"),
        ):
            with self.subTest(flags):
                self.assert_fails(run("graft-opt", "no-such-payload.mlir", *flags), words)


if __name__ == "__main__":
    unittest.main()
