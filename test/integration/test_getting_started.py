"""The commands of docs/getting-started.md run, and print what it shows."""

import os
import re
import sys
import unittest
from pathlib import Path

from harness import PACKAGE, SOURCE, FolderTest, output_of


def normalize(line):
    """Times and rates differ from run to run."""
    return " ".join(re.sub(r"[\d.]+(?=%| ms| runs| GFLOP|\s\s)", "N", line).split())


class GettingStarted(FolderTest):
    def test_commands(self):
        page = (SOURCE / "docs/getting-started.md").read_text()
        blocks = re.findall(r"```(\w*)\n(.*?)```", page, re.S)
        script = "".join(text for kind, text in blocks if kind == "sh")
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        tools = f"{PACKAGE.parents[2]}/bin"
        environment = {"GRAFT": SOURCE, "PYTHONPATH": PACKAGE, "PATH": f"{tools}:{path}"}
        command = "bash", "-eo", "pipefail", "-c", script
        printed = output_of(*command, cwd=self.folder, env=environment).splitlines()
        expected = [line for kind, text in blocks if kind == "text" for line in text.splitlines()]
        self.assertTrue(expected)
        for line in expected:
            self.assertIn(normalize(line), list(map(normalize, printed)))
        # The change of the schedule has changed something.
        strategies = [line.split()[5] for line in printed if line.endswith(" linear")]
        self.assertEqual([strategies[0], strategies[-1]], ["panels", "loops"])


if __name__ == "__main__":
    unittest.main()
