"""The includes follow the arrows of docs/architecture.md: plugins -> sdk <- host."""

import graphlib
import re
import unittest
from collections import defaultdict

from harness import SOURCE

SUFFIXES = (".cpp", ".h", ".c", ".td", ".inc")
PUBLIC = SOURCE / "sdk/include"
MANIFEST = SOURCE / "sdk/manifest"


def sources(folder):
    return [path for path in folder.rglob("*") if path.suffix in SUFFIXES]


def includes(path):
    """What a file includes of the project's own, as it is written."""
    names = re.findall(r'^\s*#?\s*include\s+"([^"]+)"', path.read_text(), re.M)
    generated = re.compile(r"[^/]+\.(h|cpp|ops)\.inc")
    return [n for n in names if not n.startswith(("mlir/", "llvm/")) and not generated.fullmatch(n)]


class Layers(unittest.TestCase):
    def assert_stays_within(self, folder, *others):
        files = sources(folder)
        self.assertTrue(files, folder)
        for path in files:
            for name in includes(path):
                places = [(root / name).resolve() for root in (path.parent, folder, *others)]
                self.assertTrue(
                    any(
                        place.exists() and place.is_relative_to(root)
                        for place in places
                        for root in (folder, *others)
                    ),
                    f"{path.relative_to(SOURCE)} includes {name}",
                )

    def test_a_plugin_sees_only_itself_and_the_public_headers(self):
        plugins = [path.parent for path in SOURCE.glob("plugins/*/*/CMakeLists.txt")]
        self.assertGreaterEqual(len(plugins), 14)
        for plugin in plugins:
            self.assert_stays_within(plugin, PUBLIC)

    def test_the_host_sees_no_plugin(self):
        self.assert_stays_within(SOURCE / "host", PUBLIC, MANIFEST)

    def test_the_sdk_sees_neither(self):
        self.assert_stays_within(PUBLIC)
        self.assert_stays_within(SOURCE / "sdk/lib", PUBLIC, MANIFEST)
        self.assert_stays_within(MANIFEST, PUBLIC)

    def test_the_host_names_no_target(self):
        words = re.compile(r"nvvm|ptx|rocdl|spir-?v|vulkan|cuda|cubin|rocm|hsaco", re.I)
        for path in (SOURCE / "host").rglob("*"):
            if path.is_file():
                self.assertIsNone(words.search(path.read_text()), path)

    def test_the_folders_of_the_host_form_no_circle(self):
        host, uses = SOURCE / "host", defaultdict(set)
        for path in sources(host):
            own = path.relative_to(host).parts[0]
            uses[own] |= {n.split("/")[0] for n in includes(path) if (host / n).exists()} - {own}
        order = list(graphlib.TopologicalSorter(uses).static_order())
        self.assertEqual(order[-2:], ["Driver", "tools"])


if __name__ == "__main__":
    unittest.main()
