"""Targets, devices and importers come from plugins, which load when a run needs them."""

import json
import shutil
import unittest

from harness import BUILD, EXAMPLE, PLUGINS, FolderTest, output_of, run

TOY = BUILD / "test/toy/libtoy.so"
CONFIG = """
version: 1
params: {maker: Acme, chip: small, copies: {default: 1, options: [1, 2]}}
target: {kind: toy, chip: "${chip}"}
emit: names
"""


class ToyTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.write("plugins/libtoy.so", TOY.read_bytes())
        self.write("toy.yaml", CONFIG)
        self.write("two.scale", "2\n")
        self.write("three.scale", "3\n")

    def tool(self, name, *words):
        return run(name, "--plugin-dir=plugins", *words, cwd=self.folder)

    def succeeds(self, *command):
        result = self.tool(*command)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def patched(self, name, *replacements):
        data = TOY.read_bytes()
        for old, new in replacements:
            assert old in data and len(old) == len(new)
            data = data.replace(old, new)
        return self.write(name, data)


class AStrangersBackEnd(ToyTest):
    def test_is_listed(self):
        listing = self.succeeds("graft-opt", "--list-plugins")
        self.assertIn(f"ready   {self.folder}/plugins/libtoy.so", listing)
        for line in ("target toy: The names", "device doubler: Gives", "importer *.scale: A num"):
            self.assertIn(line, listing)

    def test_compiles(self):
        self.succeeds("graft-opt", "two.scale", "--config=toy.yaml", "--set=chip=large", "-o=a.txt")
        self.assertIn("arith.mulf\nfunc.return\n", (self.folder / "a.txt").read_text())
        self.assertEqual((self.folder / "a.h").read_text(), "// For large\n")

    def test_describes_its_hardware(self):
        flags = ["two.scale", "--config=toy.yaml", "--emit=mlir", "--set=maker=a}b'c"]
        self.assertIn('graft.hardware = {maker = "a}b\'c"}', self.succeeds("graft-opt", *flags))

    def test_mistakes_have_their_places(self):
        compile_with = ["graft-opt", "two.scale", "--config=toy.yaml"]
        self.assert_fails(
            self.tool(*compile_with, "--set=chip=huge"), "toy.yaml:4:", "unknown chip 'huge'"
        )
        self.assert_fails(self.tool(*compile_with, "--emit=cubin"), "one of mlir, names")
        self.assert_fails(self.tool(*compile_with, "-o=a.h"), "the header would overwrite")
        self.write("word.scale", "two")
        for command in (["graft-opt"], ["graft-run", "--config=cpu"]):
            self.assert_fails(self.tool(*command, "word.scale"), "word.scale:1:1", "a number")

    def test_is_checked_against_the_reference(self):
        printed = self.succeeds("graft-run", "two.scale", "--config=toy.yaml", "--check")
        self.assertIn("forward on doubler: matches", printed)
        result = self.tool("graft-run", "three.scale", "--config=toy.yaml", "--check")
        self.assert_fails(result, "result 0")

    def test_is_timed_and_tuned(self):
        flags = ["two.scale", "--config=toy.yaml"]
        timing = self.succeeds("graft-run", *flags, "--bench", "--repeat=3", "--json")
        self.assertEqual(json.loads(timing)["device"], "doubler")
        self.assertEqual(self.tool("graft-tune", *flags, "-o=tuned.yaml").returncode, 0)
        self.assertIn("extends:", (self.folder / "tuned.yaml").read_text())

    def test_declared_inputs_outdate_records(self):
        def count_records():
            done = self.tool("graft-tune", "two.scale", "--config=sheet.yaml", "--trials=1")
            self.assertEqual(done.returncode, 0, done.stderr)
            return int(done.stderr.split("of which ")[1].split()[0])

        self.write("sheet.yaml", CONFIG.replace("maker:", "data_sheet: sheet.txt, maker:"))
        self.write("sheet.txt", "slow")
        self.assertEqual([count_records(), count_records()], [0, 1])
        self.write("sheet.txt", "fast")
        self.assertEqual(count_records(), 0)
        self.write("plugins/libtoy.so", TOY.read_bytes() + b"\0")
        self.assertEqual([count_records(), count_records()], [0, 1])

    def test_its_output_and_linked_files_in_cmake(self):
        linked = self.write("any.file", "")
        self.write("toy.yaml", CONFIG + "link: [any.file]\nplugins: [plugins/libtoy.so]")
        self.write(
            "CMakeLists.txt",
            """cmake_minimum_required(VERSION 3.25)
            project(App NONE)
            find_package(Graft REQUIRED COMPONENTS Kernels)
            graft_add_kernel(k PAYLOAD two.scale CONFIG toy.yaml EMIT names)
            file(GENERATE OUTPUT files.txt CONTENT
                 "$<TARGET_PROPERTY:k,GRAFT_OUTPUT>;$<TARGET_PROPERTY:k,GRAFT_HEADER>")""",
        )
        build = self.folder / "build"
        output_of("cmake", "-GNinja", "-S", self.folder, "-B", build, f"-DGraft_ROOT={BUILD}")
        output_of("ninja", "-C", build)
        output, header = (build / "files.txt").read_text().split(";")
        self.assertEqual((build / output).read_text().splitlines()[-1], str(linked))
        self.assertEqual((build / header).read_text(), "// For small\n")

    def test_a_device_for_another_target_is_not_its_default(self):
        flags = ["graft-run", "two.scale", "--config=cpu", "--check"]
        self.assertIn("on cpu:", self.succeeds(*flags))
        self.assertIn("on cpu-doubler:", self.succeeds(*flags, "--device=cpu-doubler"))
        self.assert_fails(
            self.tool(*flags, "--device=doubler"), "cpu or --device=qemu or --device=cpu-"
        )

    def test_stock_reads_what_is_imported(self):
        self.assertIn(
            "dense<3.0", output_of("mlir-opt", stdin=self.succeeds("graft-opt", "three.scale"))
        )


class Loading(ToyTest):
    def opened(self, *command):
        """The plugins that the dynamic loader starts."""
        log = run(*command, env={"LD_DEBUG": "files"}, cwd=self.folder).stderr
        calls = [line for line in log.splitlines() if "calling init: " in line]
        return {line.rpartition("/lib")[2] for line in calls}

    def test_only_what_a_run_needs_is_loaded(self):
        waiting = {"GraftCpu.so", "GraftCuda.so", "GraftRocm.so", "GraftVulkan.so", "toy.so"}
        for flags, needed in (
            ([EXAMPLE], set()),
            (["--list-plugins"], set()),
            ([EXAMPLE, "--config=vulkan", "--emit=mlir"], {"GraftVulkan.so"}),
            (["two.scale"], {"toy.so"}),
        ):
            opened = self.opened("graft-opt", "--plugin-dir=plugins", *flags)
            self.assertIn("GraftCore.so", opened)
            self.assertEqual(opened & waiting, needed)

    def test_a_target_is_in_the_depfile(self):
        self.succeeds("graft-opt", EXAMPLE, "--config=toy.yaml", "-o=a.txt", "--depfile=a.d")
        rule = (self.folder / "a.d").read_text()
        self.assertIn("libtoy.so", rule)
        self.assertNotIn("libGraftCuda.so", rule)

    def test_unknown_target(self):
        result = run("graft-opt", "--config=toy.yaml", cwd=self.folder)
        self.assert_fails(result, "toy.yaml:4:", "unknown target kind 'toy'", "cuda")

    def test_doubled(self):
        renamed = (b'{"name":"toy","version"', b'{"name":"yot","version"')
        target = (b'"name":"toy","outputs"', b'"name":"yot","outputs"')
        devices = (b'doubler","reference', b'tripler","reference')
        for kind, *changes in (("target",), ("device", target), ("importer", target, devices)):
            other = self.patched("other.so", renamed, *changes)
            flags = ["--load-dialect-plugin=plugins/libtoy.so", f"--load-dialect-plugin={other}"]
            result = run("graft-opt", *flags, cwd=self.folder)
            self.assert_fails(result, other, f"expected new {kind} names", "libtoy.so' already")

    def test_cannot_take_a_bundled_target(self):
        self.patched("plugins/libtoy.so", (b'"name":"toy","outputs"', b'"name":"cpu","outputs"'))
        result = self.tool("graft-run", EXAMPLE, "--config=cpu", "--check")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("warning: skipping plugin", result.stderr)
        self.assertIn("libGraftCpu.so' already defines", result.stderr)

    def test_what_only_loading_shows(self):
        for change, reason in (
            ((b"_ZN5graft10checkChips", b"_ZN5graft10checkShips"), "undefined symbol"),
            ((b'"name":"scale"', b'"name":"scala"'), "the importer 'scala' that its manifest"),
        ):
            plugin = self.patched("plugins/libtoy.so", change)
            self.succeeds("graft-opt", EXAMPLE)
            source = self.write("a.scala" if "scala" in reason else "a.scale", "2")
            self.assert_fails(self.tool("graft-opt", source), f"load plugin '{plugin}'", reason)

    def test_broken_or_missing_bundled_target(self):
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.folder / part, symlinks=True)
        tool, plugin = (
            self.folder / "bin/graft-opt",
            self.folder / "lib/graft/plugins/libGraftRocm.so",
        )
        plugin.write_bytes(plugin.read_bytes()[:5000])
        self.assert_fails(run(tool), plugin, "truncated")
        plugin.unlink()
        self.assert_fails(run(tool, "--no-default-plugins"), plugin, "No such file")


class Companions(FolderTest):
    """libGraftLinalg.so brings the plugins of fusion and kernels."""

    SCHEDULE = """
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @s(%op: !transform.any_op {transform.readonly}) {
        transform.graft.kernel.match_vectorizable %op : !transform.any_op
        transform.yield
      }
    }"""

    def test_a_copy_finds_the_bundled_ones(self):
        copy = self.write("a.so", (PLUGINS / "libGraftLinalg.so").read_bytes())
        for tool in (["mlir-opt"], ["graft-opt", "--no-default-plugins"]):
            env = {"LD_LIBRARY_PATH": BUILD / "lib"}
            output_of(*tool, f"--load-dialect-plugin={copy}", stdin=self.SCHEDULE, env=env)

    def test_a_broken_one_is_named(self):
        copy = self.write("a.so", (PLUGINS / "libGraftLinalg.so").read_bytes())
        broken = self.write("libGraftKernels.so", "broken")
        for tool in (["mlir-opt"], ["graft-opt", "--no-default-plugins"]):
            env = {"LD_LIBRARY_PATH": BUILD / "lib"}
            result = run(*tool, f"--load-dialect-plugin={copy}", env=env)
            self.assertIn(f"cannot load plugin '{broken}'", result.stderr)

    def test_a_linalg_that_has_their_ops_keeps_them(self):
        """As a build of the first release's library does."""
        data = (PLUGINS / "libGraftKernels.so").read_bytes()
        data = data.replace(b'{"name":"graft-kernels",', b'{"name":"linalg",       ')
        stand_in = self.write("a.so", data.replace(b'"part_of":"linalg"', b'"part_of":""      '))
        result = run("graft-opt", f"--load-dialect-plugin={stand_in}", stdin=self.SCHEDULE)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("error", result.stderr)


if __name__ == "__main__":
    unittest.main()
