"""Odd paths, and writes that fail."""

import os
import subprocess
import unittest

from harness import EXAMPLE, FolderTest, output_of, run

LIMITED = ["bash", "-c", 'ulimit -f 1; exec "$@"', "bash"]
COMPILE = ["graft-opt", EXAMPLE, "--config=reference"]


def run_into(descriptor, *command):
    return subprocess.run(
        command, stdout=descriptor, stderr=subprocess.PIPE, text=True, timeout=600, check=False
    )


class Paths(FolderTest):
    def test_percent_signs(self):
        folder = self.folder / "a%2Fb%%"
        folder.mkdir()
        output_of(*COMPILE, "-o", folder / "k%.so", env={"TMPDIR": folder})
        self.assertEqual(sorted(os.listdir(folder)), ["k%.h", "k%.so"])

    def test_longest_name(self):
        name = "k" * os.pathconf(self.folder, "PC_NAME_MAX")
        output_of("graft-opt", "-o", self.folder / name)
        self.assert_fails(run("graft-opt", "-o", self.folder / (name + "k")), "too long")
        self.assertEqual(os.listdir(self.folder), [name])

    def test_missing_temporary_folder(self):
        result = run(*COMPILE, "-o", self.folder / "k.so", env={"TMPDIR": self.folder / "none"})
        self.assert_fails(result, f"temporary folder in '{self.folder}/none'")


class FailedWrites(FolderTest):
    def test_limit_on_the_size_of_a_file(self):
        old = self.write("k.ll", "old")
        result = run(*LIMITED, *COMPILE, "--emit=llvm", "-o", old)
        self.assert_fails(result, f"cannot write '{old}': File too large")
        result = run(*LIMITED, *COMPILE, "-o", self.folder / "k.so", env={"TMPDIR": self.folder})
        self.assert_fails(result, "code.o': File too large")
        self.assertEqual((os.listdir(self.folder), old.read_text()), (["k.ll"], "old"))
        with old.open("w") as file:
            result = run_into(file, *LIMITED, *COMPILE, "--emit=mlir")
        self.assert_fails(result, "cannot write standard output: File too large")

    def test_full_disk(self):
        self.assert_fails(run("graft-opt", "-o", "/dev/full"), "'/dev/full': No space left")
        for command in (
            ["graft-opt", EXAMPLE],
            ["graft-opt", "--list-configs"],
            ["graft-run", "--help"],
        ):
            with self.subTest(command), open("/dev/full", "w") as file:
                result = run_into(file, *command)
                self.assert_fails(result, "cannot write standard output: No space left")

    def test_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for command in (["graft-opt", EXAMPLE], [*COMPILE, "--emit=llvm"]):
            self.assert_fails(run_into(writer, *command), "standard output: Broken pipe")

    def test_named_pipe_whose_reader_leaves(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        # It is more than the pipe holds.
        text = f'module attributes {{a.b = "{"x" * 2**21}"}} {{}}'
        with subprocess.Popen(["head", "-c1", pipe], stdout=subprocess.DEVNULL):
            result = run("graft-opt", "-o", pipe, stdin=text)
        self.assert_fails(result, f"cannot write '{pipe}': Broken pipe")


if __name__ == "__main__":
    unittest.main()
