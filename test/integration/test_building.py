"""Graft in a build: depfiles, graft_add_kernel(), and outputs that a cache can share."""

import os
import re
import shutil
import time
import unittest

from harness import BUILD, PLUGINS, FolderTest, output_of, run

PAYLOAD = """
func.func @grow(%a: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = linalg.exp ins(%a : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}"""
SCHEDULE = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.yield
  }
}"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(App C)
find_package(Graft REQUIRED COMPONENTS Kernels)
graft_add_kernel(grow PAYLOAD k.mlir CONFIG top.yaml EMIT ${KIND} PARAMS threads=${THREADS})
add_executable(app main.c)
target_link_libraries(app PRIVATE grow)
graft_add_kernel(device PAYLOAD device.mlir CONFIG cuda EMIT ptx PARAMS chip=sm_90)
file(GENERATE OUTPUT files.txt CONTENT
     "$<TARGET_PROPERTY:device,GRAFT_OUTPUT>\\n$<TARGET_PROPERTY:device,GRAFT_LAUNCH_DESCRIPTION>")
"""
MAIN = """
#include "grow.h"
#include <stdio.h>
int main(void) {
  float in[4] = {0, 1, 2, 3}, out[4];
  int status = grow(in, out);
  printf("%d %.2f", status, out[3]);
}"""


def touch(path):
    """The pause outlasts a tick of the clock that stamps files."""
    time.sleep(0.02)
    os.utime(path)


class BuildTest(FolderTest):
    def write_inputs(self, folder, top=""):
        """A payload, and a config that reaches a file of each kind."""
        stage = "version: 1\nplugins: [./libMine.so]\npipeline: [schedule: ../s.mlir]"
        pipeline = "pipeline: [{include: sub/stage.yaml" + (", before: prepare}]" if top else "}]")
        files = [
            self.write(f"{folder}/k.mlir", PAYLOAD),
            self.write(f"{folder}/top.yaml", f"version: 1\n{top}\n{pipeline}"),
            self.write(f"{folder}/sub/stage.yaml", stage),
            self.write(f"{folder}/s.mlir", SCHEDULE),
        ]
        return [*files, shutil.copy(PLUGINS / "libGraftSCF.so", files[2].parent / "libMine.so")]

    def install(self, name):
        output_of("cmake", "--install", BUILD, "--prefix", self.folder / "staged")
        return (self.folder / "staged").rename(self.folder / name)


class Depfile(BuildTest):
    def test_lists_what_was_read(self):
        files = self.write_inputs(".")
        files += [self.write(name, SCHEDULE) for name in ("libraries/a.mlir", "flag.mlir")]
        self.write("libraries/a.mlir", SCHEDULE.replace("__transform_main", "helper"))
        output_of(
            *["graft-opt", "k.mlir", "--config=top.yaml", "-o", "out.mlir", "--depfile=out.d"],
            "--graft-interpreter=schedule=flag.mlir",
            "--transform-preload-library=transform-library-paths=libraries",
            cwd=self.folder,
        )
        rule = (self.folder / "out.d").read_text().replace("\\\n", "").splitlines()[0]
        target, *listed = rule.split()
        self.assertEqual(target, "out.mlir:")
        self.assertLessEqual({*map(str, files), str(PLUGINS / "libGraftCore.so")}, set(listed))

    def test_make_and_ninja_read_odd_paths(self):
        files = self.write_inputs("a b#c$d:é%")
        command = 'graft-opt "$$IN/k.mlir" "--config=$$IN/top.yaml" -o "o t" --depfile=out.d'
        self.write("Makefile", f"o\\ t:\n\t{command}\n-include out.d\n")
        self.write(
            "build.ninja", f"rule g\n command = {command}\n depfile = out.d\nbuild o$ t: g\n"
        )
        options = {"cwd": self.folder, "env": {"IN": files[0].parent}}
        for tool in ("make", "ninja"):
            output_of(tool, **options)
            for path in files:
                with self.subTest(tool=tool, path=path):
                    self.assertNotIn("graft-opt", output_of(tool, **options))
                    touch(path)
                    self.assertIn("graft-opt", output_of(tool, **options))

    def test_removed_input_and_percent_signs(self):
        command = 'graft-opt "$$IN/k.mlir" "--config=$$IN/top.yaml" -o o%t --depfile=out.d'
        self.write("Makefile", f"o\\%t:\n\t{command}\n-include out.d\n")
        self.write(
            "build.ninja",
            f"rule g\n command = {command}\n depfile = out.d\n deps = gcc\nbuild o%t: g\n",
        )
        for tool, folder in (("make", "a b"), ("make", "a%b%"), ("ninja", "a%b%")):
            with self.subTest(tool=tool, folder=folder):
                _, config, stage, *_ = self.write_inputs(folder)
                options = {"cwd": self.folder, "env": {"IN": config.parent}}
                (self.folder / "o%t").unlink(missing_ok=True)
                output_of(tool, "o%t", **options)
                self.assertNotIn("graft-opt", output_of(tool, "o%t", **options))
                stage.unlink()
                # With the old time, only the removal can start the command.
                then = config.stat().st_mtime_ns
                config.write_text("version: 1\npipeline: [passes: cse]")
                os.utime(config, ns=(then, then))
                self.assertIn("graft-opt", output_of(tool, "o%t", **options))
                self.assertNotIn("graft-opt", output_of(tool, "o%t", **options))

    def test_no_output_replaces_an_input(self):
        payload, config, *_ = self.write_inputs(".", "extends: cpu")
        before = payload.read_text(), config.read_text()
        for flags in (["-o", "sub/../k.mlir"], ["-o", config], ["-o", "k.so", "--depfile=k.mlir"]):
            result = run("graft-opt", payload, f"--config={config}", *flags, cwd=self.folder)
            self.assert_fails(result, "would overwrite")
        self.assertEqual((payload.read_text(), config.read_text()), before)
        output_of("graft-opt", payload, "-o", payload)
        self.assertIn("module", payload.read_text())

    def test_failure_writes_nothing(self):
        for flags, payload, words in (
            (["--depfile=out.d"], "", "needs an output file"),
            (["--depfile=out", "-o", "./out"], "", "would overwrite"),
            (["--depfile=none/out.d", "-o", "out"], "", "cannot write"),
            (["--depfile=out.d", "-o", "out"], "nonsense", "nonsense"),
        ):
            self.assert_fails(run("graft-opt", *flags, stdin=payload, cwd=self.folder), words)
            self.assertEqual(list(self.folder.iterdir()), [])


class AddKernel(BuildTest):
    def check(self, generator, kind, prefix, *tools):
        files = self.write_inputs("my app", "extends: cpu")
        self.write("my app/device.mlir", PAYLOAD.replace("linalg.exp", "linalg.negf"))
        self.write("my app/main.c", MAIN)
        source = self.write("my app/CMakeLists.txt", PROJECT).parent
        build = self.folder / "my build%"
        configure = ["cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"]

        def rebuilt():
            return re.findall(r"the kernel (grow)", output_of("cmake", "--build", build))

        for threads in (1, 2):
            output_of(*configure, "-G", generator, f"-DKIND={kind}", f"-DTHREADS={threads}")
            self.assertEqual(rebuilt(), ["grow"])
            self.assertEqual(output_of(build / "app"), "0 20.09")
        ptx, launches = (build / "files.txt").read_text().splitlines()
        self.assertIn(".target sm_90", (build / ptx).read_text())
        self.assertIn("grow", (build / launches).read_text())
        for path in (*files, *tools):
            touch(path)
            self.assertEqual(rebuilt(), ["grow"], path)
        touch(source / "main.c")
        self.assertEqual(rebuilt(), [])
        files[1].write_text("version: 1\nextends: cpu")
        files[2].unlink()
        self.assertIn("grow", rebuilt())

    def test_ninja_and_an_installed_tree(self):
        prefix = self.install("my graft")
        self.check("Ninja", "object", prefix, prefix / "bin/graft-opt")

    def test_make_and_the_build_tree(self):
        self.check("Unix Makefiles", "shared", BUILD)


class SameBytes(BuildTest):
    def test_from_two_folders_and_installs(self):
        prefix = self.install("é, 'a' \"b\" }{ $x")
        shipped = re.findall(r"^\w+(?= )", output_of("graft-opt", "--list-configs"), re.M)
        kinds = {
            config: run("graft-opt", "--config", config, "--emit=?").stderr.split(" one of ")[1]
            for config in shipped
            if config != "reference"
        }
        for config, kind in ((c, kind) for c in kinds for kind in re.findall(r"\w+", kinds[c])):
            with self.subTest(config=config, kind=kind):
                outputs = []
                for index, root in enumerate((BUILD, prefix)):
                    payload = self.write(f"{config}-{kind}{' é' * index}/in.mlir", PAYLOAD)
                    flags = [f"--config={config}", f"--emit={kind}", "-o", payload.parent / "k.out"]
                    result = run(root / "bin/graft-opt", payload, *flags)
                    if re.search(
                        "needs (ptxas|libdevice|fatbinary|.*lld|.*device lib)", result.stderr
                    ):
                        self.skipTest(result.stderr)
                    self.assertEqual(result.returncode, 0, result.stderr)
                    outputs.append({p.name: p.read_bytes() for p in payload.parent.iterdir()})
                self.assertEqual(*outputs)


if __name__ == "__main__":
    unittest.main()
