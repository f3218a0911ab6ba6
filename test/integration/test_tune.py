"""graft-tune: what it searches, what it keeps, and what survives a kill."""

import json
import shutil
import signal
import subprocess
import time
import unittest

from cuda_driver import StandIn
from digits import digits
from harness import EXAMPLE, FolderTest, output_of, run

PAYLOAD = digits(rows=6)

# A negative size is refused, and `columns` = 1 changes the order of the digits.
SCHEDULE = """
!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %rows = transform.tune.knob<"rows"> = 1 from options = [1] -> !param
    %columns = transform.tune.knob<"columns"> = 2 from options = [2] -> !param
    %label = transform.tune.knob<"label"> = "a" from options = ["a"] -> !param
    %fast = transform.tune.knob<"fast"> = false from options = [false] -> !param
    %scale = transform.tune.knob<"scale"> = 1.5 from options = [1.5] -> !param
    %notes = transform.merge_handles %label, %fast, %scale : !param
    transform.debug.emit_param_as_remark %notes : !param
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.graft.structured.tile_using_for %op tile_sizes [%rows, 0, %columns]
      {graft.unchecked} : (!op, !param, !param) -> (!op, !op, !op)
    transform.yield
  }
}"""

CONFIG = """
version: 1
extends: reference
params:
  rows: {default: 1, options: [1, 2, 3, -1]}
  columns: {default: 2, options: [1, 2]}
  label: {default: "a", options: ["a", "1: \\"b\\""]}
pipeline: [{before: prepare, schedule: tile.mlir}]
"""
FIXED = "--set=label=a"


class TuneTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.payload = self.write("digits.mlir", PAYLOAD)
        self.config = self.write("my configs/base.yaml", CONFIG)
        self.write("my configs/tile.mlir", SCHEDULE)
        self.records = self.folder / "digits.trials.jsonl"
        self.command = ["graft-tune", self.payload, f"--config={self.config}"]

    def attempt(self, *flags):
        return run(*self.command, *flags, cwd=self.folder)

    def tune(self, *flags):
        return output_of(*self.command, *flags, cwd=self.folder)

    def trials(self, path=None):
        return [json.loads(line) for line in (path or self.records).read_text().splitlines()]

    def rewrite(self, trials):
        self.records.write_text("".join(json.dumps(trial) + "\n" for trial in trials))

    def test_whole_search(self):
        self.tune()
        trials = self.trials()
        self.assertEqual(len({json.dumps(t["params"]) for t in trials}), len(trials))
        self.assertEqual((len(trials), trials[0]["params"], trials[0]["version"]), (16, {}, 1))
        for trial in trials:
            params = trial["params"]
            expected = "wrong" if "columns" in params else "right"
            self.assertEqual(trial["status"], "refused" if params.get("rows") == "-1" else expected)
        # The label does not change the code, which is then timed once.
        self.assertEqual(len({t["program"] for t in trials if t["status"] == "right"}), 3)
        self.assertEqual(len({(t.get("program"), t.get("seconds")) for t in trials}), 7)

        # The result is the fastest right trial on record, as a config that can move.
        winner = {"rows": "3", "label": '1: "b"'}
        self.rewrite(t | {"seconds": 1 if t["params"] == winner else 2} for t in trials)
        (self.folder / "out").mkdir()
        self.tune("-o", "out/tuned.yaml")
        self.assertEqual(len(self.trials()), 16)
        self.assertEqual(
            (self.folder / "out/tuned.yaml").read_text(),
            'version: 1\nextends: "../my configs/base.yaml"\n'
            'params:\n  label: "1: \\"b\\""\n  rows: 3\n',
        )
        output_of("graft-run", self.payload, f"--config={self.folder}/out/tuned.yaml", "--check")

    def test_a_killed_search_resumes(self):
        command = [*map(str, self.command), FIXED, "-o", "tuned.yaml"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as search:
            while search.poll() is None and not (self.folder / "tuned.yaml").exists():
                time.sleep(0.01)
            search.send_signal(signal.SIGKILL)
        before = self.records.read_text()
        self.records.write_text(before + '{"version":1,"payl')
        result = self.attempt(FIXED)
        self.assertIn("cut short", result.stderr)
        self.assertIn('label: "a"', result.stdout)
        after = self.records.read_text()
        self.assertTrue(before and after.startswith(before))
        self.assertEqual(after.count('"status"'), 8)

    def test_the_seed_decides_the_first_candidates(self):
        def candidates(name, seed):
            self.tune("--trials=4", f"--seed={seed}", f"--records={name}")
            return [trial["params"] for trial in self.trials(self.folder / name)]

        first = candidates("a", 1)
        self.assertEqual(len(first), 4)
        self.assertEqual(first, candidates("b", 1))
        self.assertNotEqual(first, candidates("c", 2))

    def test_shards_under_gnu_parallel(self):
        output_of(
            *("parallel", "--will-cite", "--quote", *self.command, FIXED),
            *("--shard={}/3", "--records=part{}.jsonl", ":::", 1, 2, 3),
            cwd=self.folder,
            env={"PARALLEL_HOME": self.folder},
        )
        parts = [self.folder / f"part{i}.jsonl" for i in (1, 2, 3)]
        self.assertEqual(sum(len(self.trials(part)) for part in parts), 8)
        for _ in range(2):
            tuned = self.tune(FIXED, "--trials=0", *(f"--merge={part}" for part in parts))
            self.assertEqual(len({json.dumps(t["params"]) for t in self.trials()}), 8)
            self.assertEqual(len(self.trials()), 8)
        self.assertIn("extends:", tuned)

    def test_records_are_kept_apart_by_key(self):
        def count(*flags):
            self.tune("--trials=1", *flags)
            return len(self.trials())

        self.assertEqual([count(), count(), count("--hardware=other"), count(FIXED)], [1, 1, 2, 3])
        moved = shutil.copytree(self.config.parent, self.folder / "elsewhere")
        self.command[-1] = f"--config={moved}/base.yaml"
        self.payload.write_text("// A comment.\n" + PAYLOAD)
        self.assertEqual(count(), 3)
        (moved / "tile.mlir").write_text(SCHEDULE.replace("%tile", "%part"))
        self.assertEqual(count(), 4)
        self.payload.write_text(PAYLOAD.replace("10", "9"))
        self.assertEqual([count(), count("--tolerance=0.5")], [5, 6])

    def test_a_trial_has_a_timeout(self):
        result = self.attempt("--trials=2", "--timeout=0.001")
        self.assert_fails(result, "no candidate has given the right numbers")
        self.assertEqual([trial["status"] for trial in self.trials()], ["timeout"] * 2)
        # They are tried again only with more time.
        self.attempt("--trials=2", "--timeout=0.001")
        self.tune("--trials=1")
        self.assertEqual([trial["status"] for trial in self.trials()], ["timeout"] * 2 + ["right"])

    def test_flags_and_floats(self):
        extra = "  fast: {default: false, options: [true]}\n  scale: {default: 1.5, options: [2]}\n"
        self.config.write_text(CONFIG.replace("params:\n", "params:\n  plain: 7\n" + extra))
        flags = [FIXED, "--set=rows=1", "--set=columns=2"]
        self.tune(*flags)
        self.assertEqual(len(self.trials()), 4)
        self.rewrite(t | {"seconds": 3 - len(t["params"])} for t in self.trials())
        tuned = self.write("elsewhere/tuned.yaml", self.tune(*flags))
        self.assertIn("  fast: true\n", tuned.read_text())
        self.assertIn("  scale: 2.0\n", tuned.read_text())
        self.assertNotIn("plain", tuned.read_text())
        output_of("graft-opt", f"--config={tuned}", "--print-config")

    def test_links(self):
        # The schedule lies beside the link to the config, and the result in a linked folder.
        self.config.unlink()
        self.config.symlink_to(self.write("store/real.yaml", CONFIG))
        (self.folder / "a/b").mkdir(parents=True)
        (self.folder / "out").symlink_to("a/b")
        self.tune("--trials=1", "-o", "out/tuned.yaml")
        self.assertIn('"../../my configs/base.yaml"', (self.folder / "a/b/tuned.yaml").read_text())
        output_of("graft-opt", f"--config={self.folder}/out/tuned.yaml", "--print-config")

    def test_a_gpu_is_named_in_the_key(self):
        command = ["graft-tune", EXAMPLE, "--config=cuda", "--trials=1", "--timeout=0.001"]
        run(*command, cwd=self.folder, env=StandIn(self.folder).environment(chip=90))
        trials = self.trials(self.folder / "linear_relu.trials.jsonl")
        self.assertEqual(trials[0]["hardware"], "cuda: Stand-in sm_90")

    def test_mistakes(self):
        self.write("new.jsonl", '{"version":2}\n')
        self.write("odd.jsonl", '\r\n{"version":1,"payload":3}\r\n')
        self.write("deep.jsonl", "[" * 200_000)
        for flags, *words in [
            (["--records=deep.jsonl"], "deep.jsonl:1:", "expected a record"),
            (["--shard=4/3"], "--shard=I/N"),
            (["--shard=half"], "--shard=I/N"),
            (["--budget=-1"], "0 or more"),
            (["--records=new.jsonl"], "new.jsonl:1:", "upgrade Graft"),
            (["--records=odd.jsonl"], "odd.jsonl:2:", "payload"),
            ([f"--records={self.payload}"], "digits.mlir:2:", "expected a record"),
            (["--records=no/such.jsonl"], "cannot write"),
            (["--merge=none.jsonl"], "cannot read"),
            (["-o", self.config], "would overwrite"),
            (["-o", "my configs/tile.mlir"], "would overwrite"),
            (["-o", "./same", "--records=same"], "would overwrite"),
            (["-o", "no/such.yaml"], "cannot write"),
            ([FIXED, "--set=rows=1", "--set=columns=2"], "nothing to search"),
        ]:
            with self.subTest(flags):
                self.assert_fails(self.attempt(*flags), *words)
        self.assertEqual(self.payload.read_text(), PAYLOAD)
        self.assertEqual(self.config.read_text(), CONFIG)


if __name__ == "__main__":
    unittest.main()
