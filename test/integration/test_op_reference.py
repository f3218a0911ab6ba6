"""The op reference is what the .td files generate, and its examples work."""

import re
import unittest

from harness import BUILD, SOURCE, run


class OpReference(unittest.TestCase):
    def test_is_current(self):
        groups = ("transforms/*", "compiler/*", "importers/frontends")
        for folder in [path for group in groups for path in SOURCE.glob(f"plugins/{group}")]:
            name = f"{folder.name}.md"
            (page,) = (BUILD / folder.relative_to(SOURCE)).glob("*.md")
            generated = page.read_text()
            committed = (SOURCE / "docs/ops" / name).read_text()
            self.assertTrue(generated == committed, f"{name} is stale; run ./dev docs")

    def test_examples_run(self):
        for page in (SOURCE / "docs/ops").glob("*.md"):
            examples = re.findall(r"```mlir\n(.*?)```", page.read_text(), re.S)
            self.assertTrue(examples or page.stem in ("test", "lowering", "frontends"))
            if not examples:
                continue
            flags = ["--split-input-file", "--graft-interpreter"]
            result = run("graft-opt", *flags, stdin="// -----\n".join(examples))
            self.assertEqual(result.returncode, 0, f"{page.name}:\n{result.stderr}")


if __name__ == "__main__":
    unittest.main()
