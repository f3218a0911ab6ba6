"""The SDK exports exactly its listed symbols, and a plugin only its entry points."""

import re
import unittest

from harness import BUILD, PLUGINS, SOURCE, output_of


def exported(library):
    """Leaves out weak symbols: inline code and trait IDs, of which every user has a copy."""
    return set(output_of("llvm-nm", "-D", "--defined-only", "--no-weak", "-j", library).split())


class Abi(unittest.TestCase):
    def setUp(self):
        self.lists = sorted((SOURCE / "sdk/abi").glob("*.txt"))
        self.listed = {name for path in self.lists for name in path.read_text().split()}
        self.present = exported(BUILD / "lib/libGraftSDK.so")

    def test_no_symbol_is_lost(self):
        self.assertEqual(self.listed - self.present, set(), "built plugins need these")

    def test_every_symbol_is_listed(self):
        self.assertEqual(self.present - self.listed, set(), "list these under a new ABI version")

    def test_each_version_has_a_list(self):
        header = (SOURCE / "sdk/include/graft/Version.h").read_text()
        version = int(re.search(r"sdkAbi = (\d+)", header)[1])
        self.assertEqual({int(path.stem) for path in self.lists}, set(range(1, version + 1)))

    def test_plugins_export_only_entry_points(self):
        for plugin in PLUGINS.glob("*.so"):
            optional = {"mlirGetPassPluginInfo", "graftFindFactory"}
            self.assertEqual(exported(plugin) - optional, {"mlirGetDialectPluginInfo"})


if __name__ == "__main__":
    unittest.main()
