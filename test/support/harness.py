"""What the integration tests share. ctest puts Graft's and LLVM's tools on PATH."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(shutil.which("graft-opt")).parents[1]
PLUGINS = BUILD / "lib/graft/plugins"
PACKAGE = BUILD / "lib/graft/python"
EXAMPLE = SOURCE / "configs/examples/linear_relu.mlir"
SKIPPED = 77


def run(*command, stdin="", env=None, cwd=None):
    return subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | {key: str(value) for key, value in (env or {}).items()},
        cwd=cwd,
        timeout=600,
        check=False,
    )


def output_of(*command, **options):
    """The standard output of a command that must succeed."""
    result = run(*command, **options)
    assert result.returncode == 0, f"{result.args}:\n{result.stdout}\n{result.stderr}"
    return result.stdout


def has_ptxas():
    return "needs ptxas" not in run("graft-opt", "--config=cuda", "-o", os.devnull).stderr


class FolderTest(unittest.TestCase):
    """Gives each test an empty `folder`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def assert_fails(self, result, *words):
        """Exit status 1, and one error that has all of `words`."""
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(result.stderr.count("error: "), 1, result.stderr)
        for word in words:
            self.assertIn(str(word), result.stderr)
