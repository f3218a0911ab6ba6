"""Configs that others ship: how names are found, and the files that a config names."""

import json
import shutil
import unittest

from harness import BUILD, EXAMPLE, PLUGINS, FolderTest, output_of, run

SHIPPED = BUILD / "share/graft/configs"
ADD = """func.func @f(%a: tensor<3xf32>) -> tensor<3xf32> {
  %r = arith.addf %a, %a : tensor<3xf32>
  return %r : tensor<3xf32>
}"""
LIBRARY = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.annotate %root "x.marked" : !transform.any_op
    transform.yield
  }
}"""


class NamesTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.env = {"GRAFT_CONFIG_PATH": f"first::missing:{self.folder}/second"}

    def config(self, path, **keys):
        return self.write(path, json.dumps({"version": 1} | keys))

    def opt(self, *flags, stdin=""):
        return run("graft-opt", *flags, stdin=stdin, env=self.env, cwd=self.folder)

    def printed(self, *flags, stdin=""):
        result = self.opt(*flags, stdin=stdin)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_finds(self, name, description, *flags):
        printed = self.printed(f"--config={name}", "--print-config", *flags)
        self.assertIn(f'description: "{description}"', printed)
        return printed


class Names(NamesTest):
    def test_the_first_folder_wins(self):
        self.config("first/acme.yaml", description="First.")
        self.config("second/acme.yaml", description="Second.")
        self.config("second/acme-1.2.yml", extends="acme")
        self.config("second/boards/small.yaml", description="Small.")
        self.assert_finds("acme", "First.")
        self.assert_finds("acme-1.2", "First.")
        self.assert_finds("boards/small", "Small.")
        listed = [line.split(maxsplit=1) for line in self.printed("--list-configs").splitlines()]
        self.assertEqual(listed[:2], [["acme", "First."], ["acme-1.2", "First."]])
        self.assertEqual(listed[2][0], "cpu")

    def test_the_working_directory_is_not_searched(self):
        self.config("acme.yaml")
        self.assert_fails(self.opt("--config=acme"), "unknown config", "GRAFT_CONFIG_PATH")

    def test_shipped_stages_and_schedules(self):
        stages = [{"include": "stages/prepare"}, {"schedule": "schedules/bufferize"}]
        self.config("first/acme.yaml", pipeline=stages)
        payload = self.write("add.mlir", ADD.replace("arith.addf %a, %a", "tensor.empty()"))
        self.printed(payload, "--config=acme", "-o", "out.mlir", "--depfile=out.d")
        self.assertNotIn("tensor", (self.folder / "out.mlir").read_text())
        for file in ("first/acme.yaml", "stages/prepare.yaml", "schedules/bufferize.mlir"):
            self.assertIn(file, (self.folder / "out.d").read_text())

    def test_a_file_beside_the_config_comes_first(self):
        self.config("own/stages/prepare", pipeline=[{"passes": "sccp"}])
        self.config("own/c.yaml", pipeline=[{"include": "stages/prepare"}])
        self.assertIn("sccp", self.printed("--config=own/c.yaml", "--print-config"))

    def test_a_config_extends_the_one_that_it_hides(self):
        self.config("first/cpu.yaml", extends="cpu", description="Ours.")
        self.config("second/cpu.yaml", extends="cpu", params={"unroll": 2})
        self.assertIn("unroll: {default: 2,", self.assert_finds("cpu", "Ours."))
        self.config("first/alone.yaml", extends="alone")
        self.assert_fails(self.opt("--config=alone"), "extends or includes itself")

    def test_nothing_stands_in_for_the_reference(self):
        for name in ("reference", "cuda", "stages/prepare"):
            self.write(f"first/{name}.yaml", "not a config")
        self.printed("--config=reference-cuda", "--print-config")
        checked = output_of(
            *("graft-run", "-", "--config=cpu", "--check"), stdin=ADD, env=self.env, cwd=self.folder
        )
        self.assertIn("matches", checked)
        listed = self.opt("--list-configs")
        self.assertEqual(listed.returncode, 1)
        self.assertIn("first/cuda.yaml:1:1: error", listed.stderr)
        self.assertIn("vulkan", listed.stdout)

    def test_beside_a_plugin(self):
        self.config("kit/configs/acme.yaml", description="Beside.")
        self.config("kit/configs/cpu.yaml", description="A plugin hides no shipped config.")
        plugin = shutil.copy(PLUGINS / "libGraftSCF.so", self.folder / "kit")
        self.assert_finds("acme", "Beside.", "--plugin-dir=kit")
        self.assert_finds("acme", "Beside.", f"--load-dialect-plugin={plugin}")
        self.env = {"GRAFT_PLUGIN_PATH": "kit"}
        self.assert_finds("acme", "Beside.")
        self.assertNotIn("hides", self.printed("--list-configs"))
        self.assert_fails(self.opt("--config=acme", "--no-default-plugins"), "unknown config")

    def test_mistakes(self):
        self.config("first/acme.yaml")
        self.assert_fails(self.opt("--config=acne"), "did you mean 'acme'?")
        for stage, words in (
            ({"include": "stages/prepar"}, "did you mean the name 'stages/prepare'?"),
            ({"include": "stages/prepare.yaml"}, "did you mean the name 'stages/prepare'?"),
            ({"include": "./stages/prepare"}, "cannot read the config"),
            ({"schedule": "schedules/fuse.mlir"}, "did you mean the name 'schedules/fuse'?"),
            ({"schedule": "schedules/cpu-kernel"}, "the name 'schedules/cpu-kernels'?"),
            ({"passes": "cse{a=${path:none}}"}, f"cannot find the file '{self.folder}/none'"),
        ):
            with self.subTest(stage):
                self.config("c.yaml", pipeline=[stage])
                self.assert_fails(self.opt("--config=c.yaml"), "c.yaml:1:", words)


class PathsInOptions(NamesTest):
    def run_in(self, folder, passes, *flags):
        self.write(f"{folder}/mark.mlir", LIBRARY)
        self.config(f"{folder}/base.yaml", pipeline=[{"passes": passes}])
        self.config("c.yaml", extends=f"{folder}/base.yaml")
        return self.opt("--config=c.yaml", *flags, stdin=ADD)

    def test_a_path_starts_from_the_file_that_holds_it(self):
        for passes in (
            "graft-interpreter{schedule=${path:mark.mlir} strict=true}",
            "graft-interpreter{schedule='${path:mark.mlir}'}",
            "graft-if-present{dialect=arith "
            'pipeline="graft-interpreter{schedule=${path:mark.mlir}}"}',
            "transform-preload-library{transform-library-paths=${path:.}},transform-interpreter",
        ):
            for folder in ("plain", "my é files"):
                with self.subTest(passes=passes, folder=folder):
                    result = self.run_in(folder, passes, "-o", "out.mlir", "--depfile=out.d")
                    self.assertEqual(result.returncode, 0, result.stderr)
                    self.assertIn("x.marked", (self.folder / "out.mlir").read_text())
                    self.assertIn("mark.mlir", (self.folder / "out.d").read_text())

    def test_a_path_that_no_option_can_hold(self):
        result = self.run_in("a}b", "graft-interpreter{schedule=${path:mark.mlir}}")
        self.assert_fails(result, "base.yaml:1:", "cannot hold the path")


class Replacing(NamesTest):
    def test_a_schedule_by_its_own_copy_gives_the_same_code(self):
        shutil.copy(SHIPPED / "schedules/cpu-kernels.mlir", self.folder / "mine.mlir")
        edit = {"replace": "kernels", "schedule": "mine.mlir"}
        self.config("c.yaml", extends="cpu", pipeline=[edit])
        shipped, mine = (
            self.printed(EXAMPLE, f"--config={config}", "--set=cpu=x86-64-v4", "--emit=mlir")
            for config in ("cpu", "c.yaml")
        )
        self.assertIn("16xf32>", mine)
        self.assertEqual(mine, shipped)


if __name__ == "__main__":
    unittest.main()
