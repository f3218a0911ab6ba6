"""What 0.1.0 stored still opens, and what is stored now has all of its keys."""

import json
import re
import unittest

import yaml
from harness import FolderTest, output_of, run
from released import DYNAMIC, INPUTS, PLAIN_KINDS

FORMATS = INPUTS / "formats"
RECORDS = FORMATS / "digits.trials.jsonl"


def typed_keys(value, path=""):
    """The path to each value within `value`, with its type. A list's entries share one path."""
    if isinstance(value, dict):
        return {key for name, v in value.items() for key in typed_keys(v, f"{path}.{name}")}
    if isinstance(value, list):
        return {f"{path}[]"}.union(*(typed_keys(entry, f"{path}[]") for entry in value))
    return {f"{path}: {type(value).__name__}"}


def declarations(header):
    return set(re.findall(r"^int \w+\(.*\);|\bGRAFT_(?:SUCCESS|ERROR_\w+)\b[ =]+\d+", header, re.M))


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Outputs(FolderTest):
    def test_launch_descriptions(self):
        for target in ("cuda", "rocm", "vulkan"):
            with self.subTest(target):
                flags = [f"--config={target}", f"--emit={PLAIN_KINDS[target]}"]
                output_of("graft-opt", DYNAMIC, *flags, "-o", self.folder / "k.out")
                now = json.loads((self.folder / "k.json").read_text())
                then = json.loads((FORMATS / f"dynamic-{target}.json").read_text())
                self.assertEqual(typed_keys(then) - typed_keys(now), set())
                self.assertEqual(now["version"], 1)
                for key in ("kind", "chip"):
                    self.assertEqual(now["target"][key], then["target"][key])

    def test_c_interfaces(self):
        for target in ("cpu", "cuda"):
            with self.subTest(target):
                flags = [f"--config={target}", "--emit=object"]
                output_of("graft-opt", DYNAMIC, *flags, "-o", self.folder / "k.o")
                then = declarations((FORMATS / f"dynamic-{target}.h").read_text())
                self.assertEqual(len(then), 8)
                self.assertEqual(then - declarations((self.folder / "k.h").read_text()), set())

    def test_times(self):
        flags = ["--config=cpu", "--bench", "--repeat=3", "--json"]
        now = json.loads(output_of("graft-run", DYNAMIC, *flags))
        then = json.loads((FORMATS / "dynamic-times.json").read_text())
        self.assertEqual(typed_keys(then) - typed_keys(now), set())
        for key in ("version", "function", "device", "runs", "flops"):
            self.assertEqual(now[key], then[key])


class Records(FolderTest):
    def tune(self, records, *flags):
        result = run(
            *("graft-tune", FORMATS / "digits.mlir", f"--config={FORMATS}/digits.yaml"),
            *("--hardware=any", f"--records={records}", *flags),
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("warning", result.stderr)
        return result

    def test_records_merge_whole(self):
        merged = self.folder / "merged.jsonl"
        self.tune(merged, f"--merge={RECORDS}", "--trials=1")
        then = read_records(RECORDS)
        self.assertEqual(read_records(merged)[: len(then)], then)

    def test_a_search_resumes(self):
        self.tune(self.folder / "fresh.jsonl", "--trials=1")
        [fresh] = read_records(self.folder / "fresh.jsonl")
        then = read_records(RECORDS)
        best = min((t for t in then if t["status"] == "right"), key=lambda t: t["seconds"])
        self.assertTrue(best["params"])
        self.assertEqual(best.keys() - fresh.keys(), set())

        # The hash of a config covers Graft's version, so it alone may differ.
        text = RECORDS.read_text().replace(best["config"], fresh["config"])
        result = self.tune(self.write("old.jsonl", text), "--trials=0", "--timeout=0.0001")
        self.assertIn(f"of which {len(then)} are on record", result.stderr)
        params = yaml.safe_load(result.stdout)["params"]
        self.assertEqual({name: str(value) for name, value in params.items()}, best["params"])


if __name__ == "__main__":
    unittest.main()
