"""Where plugins are found, and what becomes of a bad one, in graft-opt and in mlir-opt."""

import os
import shutil
import unittest
import unittest.mock

from harness import BUILD, PLUGINS, FolderTest, output_of, run

TEST_PLUGIN = PLUGINS / "libGraftTest.so"
ENTRY = """
struct Info { int api; const char *name, *version; void (*callback)(void *); };
static void callback(void *registry) { %s; }
struct Info mlirGetDialectPluginInfo(void) { return (struct Info){%d, "c", "1", callback}; }
"""


def load(*libraries, tool="graft-opt", **options):
    return run(tool, *(f"--load-dialect-plugin={library}" for library in libraries), **options)


class PluginTest(FolderTest):
    def patched(self, name, *replacements):
        """A copy of the test plugin, with texts swapped for others of their length."""
        data = TEST_PLUGIN.read_bytes()
        for old, new in replacements:
            assert old in data and len(old) == len(new)
            data = data.replace(old, new)
        return self.write(name, data)

    def compiled(self, name, text, *flags):
        path = self.folder / name
        output_of("clang", "-shared", "-fPIC", "-w", *flags, "-xc", "-", "-o", path, stdin=text)
        return path

    def stub_of_mlir_19(self):
        return self.compiled("libMLIR.so.19.1", "int stub;", "-Wl,-soname,libMLIR.so.19.1")


RENAMED = (b'{"name":"test"', b'{"name":"twin"')
FOR_MLIR_19 = (b'"mlir":"22.', b'"mlir":"19.')
FOR_NEWER_SDK = (b'"sdk_abi":2', b'"sdk_abi":9')


class BadPlugins(PluginTest):
    def assert_refused(self, library, *words):
        """An error if it is asked for; a warning, and listed, on the search path."""
        self.assert_fails(load(library), f"cannot load plugin '{library}'", *words)
        result = run("graft-opt", f"--plugin-dir={self.folder}", "--list-plugins")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(f"warning: skipping plugin '{library}'", result.stderr)
        self.assertIn(f"refused {library}\n  expected ", result.stdout)

    def test_wrong_path(self):
        self.assert_fails(load(self.folder / "none.so"), "none.so", "No such file")

    def test_text(self):
        self.assert_refused(self.write("a.so", "INPUT(other.so)\n"), "16 bytes of something else")

    def test_empty(self):
        self.assert_refused(self.write("a.so", ""), "0 bytes")

    def test_folder(self):
        (self.folder / "a.so").mkdir()
        self.assert_refused(self.folder / "a.so", "Is a directory")

    def test_pipe(self):
        os.mkfifo(self.folder / "a.so")
        self.assert_refused(self.folder / "a.so", "a pipe")

    def test_truncated(self):
        data = TEST_PLUGIN.read_bytes()
        for size in (20, 64, 4096, len(data) // 2, len(data) - 1):
            self.assert_refused(self.write("a.so", data[:size]), "truncated")

    def test_another_machine(self):
        data = bytearray(TEST_PLUGIN.read_bytes())
        data[18:20] = (243).to_bytes(2, "little")
        self.assert_refused(self.write("a.so", bytes(data)), "found one for riscv")

    def test_no_entry_point(self):
        self.assert_refused(self.compiled("a.so", "int x;"), "mlirGetDialectPluginInfo")

    def test_no_entry_point_of_the_kind_asked_for(self):
        result = run("graft-opt", f"--load-pass-plugin={TEST_PLUGIN}")
        self.assert_fails(result, "mlirGetPassPluginInfo")

    def test_another_mlir(self):
        self.assert_refused(self.patched("a.so", FOR_MLIR_19), "MLIR 22, found one for 19.")

    def test_plain_plugin_for_another_mlir_never_runs(self):
        text = (
            ENTRY % ("", 1) + "__attribute__((constructor)) void start(void) { __builtin_trap(); }"
        )
        library = self.compiled("a.so", text, "-Wl,--no-as-needed", self.stub_of_mlir_19())
        self.assert_refused(library, "needs libMLIR.so.19.1")

    def test_newer_sdk(self):
        self.assert_refused(self.patched("a.so", FOR_NEWER_SDK), "ABI 2 or older, found 9")

    def test_damaged_manifest(self):
        self.assert_refused(self.patched("a.so", (b'"sdk_abi":', b'"sdk_abi"!')), "damaged")

    def test_another_plugin_api(self):
        self.assert_refused(self.compiled("a.so", ENTRY % ("", 7)), "plugin API, found 7")

    def test_undefined_symbol(self):
        library = self.compiled("a.so", "void absent(void);" + ENTRY % ("absent()", 1))
        self.assert_refused(library, "undefined symbol: absent")

    def test_crash(self):
        library = self.compiled("a.so", ENTRY % ("*(volatile int *)0 = 1", 1))
        self.assert_fails(load(library), library, "crashed")

    def test_op_of_another_plugin(self):
        twin = self.patched("a.so", RENAMED)
        self.assert_fails(load(TEST_PLUGIN, twin), twin, "transform.graft.test_", TEST_PLUGIN)
        result = run("graft-opt", f"--plugin-dir={self.folder}", "--list-plugins")
        self.assertIn(f"refused {twin}", result.stdout)
        self.assertIn(f"loaded  {TEST_PLUGIN}", result.stdout)

    def test_op_of_mlir(self):
        taken = (b'"transform.graft.test_retype"', b'"transform.structured.split" ')
        self.assert_fails(load(self.patched("a.so", taken)), "found 'transform.structured.split'")

    def test_copy(self):
        copy = self.patched("a.so")
        result = load(TEST_PLUGIN, copy)
        self.assertEqual(result.returncode, 0)
        self.assertIn(f"'{copy}': it is a copy of '{TEST_PLUGIN}'", result.stderr)

    def test_broken_or_missing_bundled_plugin(self):
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.folder / part, symlinks=True)
        tool = self.folder / "bin/graft-opt"
        plugin = self.write("lib/graft/plugins/libGraftTest.so", "broken")
        self.assert_fails(run(tool), plugin)
        self.assertIn(f"refused {plugin}", run(tool, "--list-plugins").stdout)
        plugin.unlink()
        self.assert_fails(run(tool), plugin, "No such file")
        output_of(tool, "--no-default-plugins")


class SearchPath(PluginTest):
    def loaded(self, *flags, **options):
        listing = output_of("graft-opt", "--list-plugins", *flags, **options)
        return [line.split(maxsplit=1)[1] for line in listing.splitlines() if line[:6] == "loaded"]

    def test_precedence(self):
        first, second = self.patched("first/a.so"), self.patched("second/a.so")
        env = {"GRAFT_PLUGIN_PATH": f"{self.folder}/none:{second.parent}"}
        for flags, winner in (([f"--plugin-dir={first.parent}"], first), ([], second)):
            copies = set(self.loaded(*flags, env=env)) & set(map(str, (first, second, TEST_PLUGIN)))
            self.assertEqual(copies, {str(winner)})

    def test_stand_in_that_lacks_an_op(self):
        self.patched("a.so", (b"test_retype", b"test_rename"))
        self.assertIn("lacks some of its ops", run("graft-opt", "--plugin-dir", self.folder).stderr)

    def test_no_defaults(self):
        plugin = self.patched("a.so")
        env = {"GRAFT_PLUGIN_PATH": self.folder}
        passes = [str(PLUGINS / f"libGraft{name}.so") for name in ("Lowering", "FrontEnds")]
        self.assertEqual(self.loaded("--no-default-plugins", env=env), passes)
        self.assertEqual(
            self.loaded("--no-default-plugins", "--plugin-dir", self.folder), [str(plugin), *passes]
        )

    def test_never_the_working_directory(self):
        plugin = self.patched("a.so")
        self.assertNotIn(str(plugin), self.loaded(cwd=self.folder, env={"GRAFT_PLUGIN_PATH": ":"}))

    def test_missing_folder(self):
        self.assert_fails(run("graft-opt", f"--plugin-dir={self.folder}/none"), "plugin folder")

    def test_naming_a_bundled_plugin_is_silent(self):
        result = load(TEST_PLUGIN, TEST_PLUGIN)
        self.assertEqual((result.returncode, result.stderr), (0, ""))


class GuardInStock(PluginTest):
    """mlir-opt reads no manifest, and goes on after a refusal."""

    def complaint(self, *libraries, **options):
        text = "module attributes {transform.with_named_sequence} {}"
        result = load(*libraries, tool="mlir-opt", stdin=text, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def stand_alone(self, *replacements):
        self.enterContext(unittest.mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(BUILD / "lib")))
        return self.patched("a.so", *replacements)

    def test_another_mlir(self):
        self.assertIn("found one for 19.", self.complaint(self.stand_alone(FOR_MLIR_19)))

    def test_host_on_another_mlir(self):
        complaint = self.complaint(TEST_PLUGIN, env={"LD_PRELOAD": self.stub_of_mlir_19()})
        self.assertIn("found one that uses libMLIR.so.19.1", complaint)

    def test_op_of_another_plugin(self):
        self.assertIn("already defines", self.complaint(TEST_PLUGIN, self.stand_alone(RENAMED)))

    def test_copy(self):
        self.assertIn("is a copy of", self.complaint(TEST_PLUGIN, self.stand_alone()))


if __name__ == "__main__":
    unittest.main()
