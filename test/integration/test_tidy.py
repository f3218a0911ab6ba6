"""scripts/tidy.py finds seeded faults in a small project, though it skips system headers."""

import json
import re
import shlex
import shutil
import sys
import unittest

from harness import SKIPPED, SOURCE, FolderTest, output_of, run

FAULTY = """#include "Header.h"
using mlir::Timer;
struct Manager : mlir::DefaultTimingManager { void stopTimer(void *); };
bool isBlank(llvm::StringRef text) { return text.size() == 0; }
void add(std::vector<std::string> &all, std::string name) { all.emplace_back(name); }
template <typename T> double half(T value) { return 1.0 * (value / 2); }
double instance() { return half(1); }
"""


class Tidy(FolderTest):
    def setUp(self):
        super().setUp()
        for name in ("scripts/tidy.py", "scripts/TidyScope.cpp", ".clang-tidy"):
            self.write(name, (SOURCE / name).read_bytes())

    def findings(self, source, header="", precompiled="", system=""):
        """Builds the project, and returns each finding's file, line and check."""
        main = self.write("src/Main.cpp", source)
        self.write("src/Header.h", header)
        self.write("system/Plain.h", system)
        self.write("system/Precompiled.h", precompiled)
        self.write("build/pch.h", "#include <Precompiled.h>\n")
        llvm = output_of("llvm-config-22", "--includedir").strip()
        clang = ["clang++-22", "-std=c++20", "-isystem", llvm, "-isystem", "../system"]
        build = self.folder / "build"
        output_of(*clang, "-xc++-header", "pch.h", "-o", "all.pch", cwd=build)
        command = shlex.join([*clang, "-include-pch", "all.pch", "-c", str(main), "-o", "main.o"])
        entry = {"directory": str(build), "command": command, "file": str(main)}
        self.write("build/compile_commands.json", json.dumps([entry]))
        rule = f"rule cxx\n command = {command} -MD -MF main.d\n depfile = main.d\n deps = gcc\n"
        self.write("build/build.ninja", rule + "build main.o: cxx | all.pch\n")
        output_of("ninja", cwd=build)

        result = run(sys.executable, self.folder / "scripts/tidy.py", main)
        found = re.findall(r"(\w+\.\w+):(\d+):\d+: error: .* \[([\w-]+)", result.stdout)
        self.assertEqual(result.returncode, int(bool(found)), result.stdout + result.stderr)
        self.assertIn(f"{int(not found)} of 1 files are clean", result.stdout)
        return {(file, int(line), check) for file, line, check in found}

    def test_faults_in_a_source_and_its_header(self):
        found = self.findings(
            FAULTY,
            header="inline int *nothing() { return 0; }\n",
            precompiled='#include "mlir/Support/Timing.h"\n',
        )
        expected = {
            ("Header.h", 1, "modernize-use-nullptr"),
            # This check looks only at the main file.
            ("Main.cpp", 2, "misc-unused-using-decls"),
            # These read the declarations of precompiled classes.
            ("Main.cpp", 3, "modernize-use-override"),
            ("Main.cpp", 4, "readability-container-size-empty"),
            # This one reads the body of a precompiled template.
            ("Main.cpp", 5, "performance-unnecessary-value-param"),
            # This fault is only in an instantiation.
            ("Main.cpp", 6, "bugprone-integer-division"),
        }
        self.assertEqual(found, expected)

    def test_a_pass_is_forgotten_when_a_header_changes(self):
        source = '#include "Header.h"\n'
        self.assertEqual(self.findings(source, header="int good();\n"), set())
        for _ in range(2):
            found = self.findings(source, header="int Bad();\n")
            self.assertEqual(found, {("Header.h", 1, "readability-identifier-naming")})

    def test_system_headers_are_not_walked(self):
        # Without the plugin, this setting would report all three.
        self.write(".clang-tidy", (SOURCE / ".clang-tidy").read_text() + "SystemHeaders: true\n")
        found = self.findings(
            "#include <Plain.h>\nint *own = 0;\n",
            precompiled="int *precompiled = 0;\n",
            system="int *plain = 0;\n",
        )
        self.assertEqual(found, {("Main.cpp", 2, "modernize-use-nullptr")})


if __name__ == "__main__":
    if not shutil.which("clang-tidy-22"):
        print("clang-tidy-22 is not installed")
        sys.exit(SKIPPED)
    unittest.main()
