"""The full names of stages, in what is shown, in edits and in --stop-after."""

import re
import unittest

import yaml
from harness import FolderTest, output_of, run


def stage(label, **keys):
    return {**keys, "passes": f"print-ir{{label={label}}}"}


class Names(FolderTest):
    def setUp(self):
        super().setUp()
        self.save("inner", stage("b", name="in", part="x"), stage("c", name="in", part="y"))
        self.base = self.save(
            "base",
            stage("a", name="top", part="first"),
            {"name": "top", "include": "inner.yaml"},
            stage("d", name="clean"),
            stage("e", name="clean"),
        )

    def save(self, name, *stages, **keys):
        config = {"version": 1, "pipeline": list(stages), **keys}
        return self.write(f"{name}.yaml", yaml.dump(config))

    def edit(self, *stages):
        return self.save("edited", *stages, extends="base.yaml")

    def ran(self, config, *flags):
        """Each stage that ran, as `label:full name`."""
        result = run("graft-opt", f"--config={config}", "--graft-trace", *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        found = re.findall(r"IR Dump (\w+) .*? stage '?([^'\n]*)", result.stderr, re.DOTALL)
        return " ".join(":".join(pair) for pair in found)

    def test_full_names_survive_printing(self):
        printed = output_of("graft-opt", f"--config={self.base}", "--print-config")
        for config in (self.base, self.write("copy.yaml", printed)):
            self.assertEqual(
                self.ran(config), "a:top/first b:top/in/x c:top/in/y d:clean/1 e:clean/2"
            )

    def test_numbers_avoid_written_parts(self):
        stages = (
            stage("a", name="s"),
            stage("b"),
            stage("c", name="s", part=1),
            stage("d", part="p"),
        )
        self.assertEqual(self.ran(self.save("c", *stages)), "a:s/2 b:2 c:s/1 d:p")

    def test_stop_after(self):
        for name, last in {
            "top": "c",
            "top/first": "a",
            "top/in": "c",
            "top/in/x": "b",
            "clean/1": "d",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.ran(self.base, f"--stop-after={name}").split()[-1][0], last)
        result = run("graft-opt", f"--config={self.base}", "--stop-after=top/firs")
        self.assert_fails(result, "no stage is named 'top/firs'; did you mean 'top/first'?")

    def test_a_name_wins_over_a_full_name(self):
        config = self.save("c", stage("a", name="s/p"), stage("b", name="s", part="p"))
        self.assertEqual(self.ran(config, "--stop-after=s/p"), "a:s/p/1")

    def test_edits_of_parts_lie_inside_those_of_their_stage(self):
        edited = self.edit(
            stage("p", before="top/first", name="mine"),
            stage("q", before="top", name="early"),
            stage("r", after="top", name="late"),
            stage("s", after="top/in/y", part="z"),
            stage("t", replace="top/in/x"),
            stage("u", replace="clean/2"),
        )
        self.assertEqual(
            self.ran(edited),
            "q:early p:top/mine a:top/first t:top/in/x c:top/in/y s:top/in/z r:late "
            "d:clean/1 u:clean/2",
        )

    def test_an_edited_stage_is_still_one(self):
        self.edit(stage("p", after="top/first", name="mine"))
        config = self.save("c", stage("q", replace="top"), extends="edited.yaml")
        self.assertEqual(self.ran(config), "q:top d:clean/1 e:clean/2")

    def test_no_edit_of_a_replaced_stage(self):
        edits = [stage("p", replace="top"), stage("q", after="top/in")]
        for stages in (edits, edits[::-1]):
            result = run("graft-opt", f"--config={self.edit(*stages)}")
            self.assert_fails(
                result, "edited.yaml:", "cannot both replace 'top' and edit its part 'top/in'"
            )

    def test_stages_of_the_gpu_configs_need_no_numbers(self):
        for config in ("cuda", "rocm", "vulkan", "reference-cuda"):
            with self.subTest(config):
                dump = run("graft-opt", f"--config={config}", "--dump-pass-pipeline").stderr
                names = re.findall(r"stage-([\w-]+){runs", dump)
                self.assertTrue(names)
                self.assertEqual([name for name in names if name[-1].isdigit()], [])


if __name__ == "__main__":
    unittest.main()
