"""The installed tree, moved: a stranger's plugin is scaffolded, built and run against it."""

import json
import os
import unittest

from harness import BUILD, EXAMPLE, SOURCE, FolderTest, has_ptxas, output_of, run
from tutorials import follow

# A plugin whose flags do not match libMLIR's fails to recognize any trait.
CANARY = """
  if (!mul->getParentOp()->getParentOp()->hasTrait<OpTrait::SymbolTable>())
    return target.fail("builtin.module seems to have no symbol table");
"""


class Kit(FolderTest):
    def install(self):
        output_of("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def scaffold_and_build(self, prefix, name, *flags):
        project = self.folder / name
        output_of(prefix / "bin/graft-new-plugin", name, project)
        source = project / "src/MulToShift.cpp"
        source.write_text(source.read_text().replace("  APInt factor;", CANARY + "  APInt factor;"))
        self.assertIn(CANARY, source.read_text())
        build = project / "build"
        output_of("cmake", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *flags)
        output_of("cmake", "--build", build)
        self.assertIn("100% tests passed", output_of("ctest", "--test-dir", build, "-V"))
        return build / f"lib{name}.so"

    def test_tutorial(self):
        env = {"PATH": f"{self.install()}/bin:{os.environ['PATH']}", "CXX": "g++"}
        follow("tutorial.md", self.folder, env)

    def test_compilers_and_build_types(self):
        prefix = self.install()
        # Flags that break a plugin which is built by hand.
        hostile = "-DCMAKE_CXX_FLAGS=-fvisibility=hidden -UNDEBUG -fdata-sections -Wl,--gc-sections"
        plugins = [
            self.scaffold_and_build(
                prefix,
                name,
                f"-DCMAKE_CXX_COMPILER={compiler}",
                f"-DCMAKE_BUILD_TYPE={kind}",
                *more,
            )
            for name, compiler, kind, *more in (
                ("GnuDebug", "g++", "Debug"),
                ("gnu-release", "g++", "Release", hostile),
                ("clang_debug", "clang++", "Debug"),
                ("Clang", "clang++", "Release"),
            )
        ]
        # They have the same C++ names, and must not get in each other's way.
        flags = [f"--load-dialect-plugin={plugin}" for plugin in plugins]
        for plugin in plugins:
            test = plugin.parents[1] / "test/mul_to_shift.mlir"
            for tool in (prefix / "bin/graft-opt", "mlir-opt"):
                self.assertIn(
                    "arith.shli", output_of(tool, *flags, test, "--transform-interpreter")
                )
            output_of(prefix / "bin/graft-opt", *flags, test, "--graft-interpreter=strict=true")
        listing = output_of(prefix / "bin/graft-opt", *flags, "--list-plugins")
        self.assertIn("transform.gnu_release.mul_to_shift: Replaces a", listing)
        self.assertIn("It refuses", plugins[0].with_name("GnuDebug.md").read_text())

    def test_packages(self):
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        output_of("dpkg-deb", "-x", next(self.folder.glob("*.deb")), self.folder / "deb")
        output_of("tar", "xf", next(self.folder.glob("*.tar.gz")), cwd=self.folder)
        kind = "cubin" if has_ptxas() else "ptx"
        fetched = BUILD / "lib/graft/cuda"
        env = {"GRAFT_CUDA_ROOT": fetched} if fetched.exists() else {}
        for tree in (self.folder / "deb/usr", next(self.folder.glob("graft-*/"))):
            example = tree / "share/graft" / EXAMPLE.relative_to(SOURCE)
            command = [tree / "bin/graft-opt", example, "--config=cuda", f"--emit={kind}"]
            output_of(*command, "-o", "k.out", cwd=tree, env=env)
            self.assertIn(b"linear_relu_kernel", (tree / "k.out").read_bytes())
            self.assertEqual(len(json.loads((tree / "k.json").read_text())["kernels"]), 1)
            libraries = output_of(
                "ldd", tree / "bin/graft-opt", *tree.glob("lib/graft/plugins/*.so")
            )
            self.assertNotIn(str(BUILD), libraries)

    def test_scaffold_overwrites_nothing(self):
        self.write("kept", "")
        for name in ("fine", "not fine"):
            self.assert_fails(run("graft-new-plugin", name, self.folder))
        self.assert_fails(run("graft-new-plugin", "linalg", self.folder / "new"), "is taken")
        self.assertEqual(os.listdir(self.folder), ["kept"])


if __name__ == "__main__":
    unittest.main()
