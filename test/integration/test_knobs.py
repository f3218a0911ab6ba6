"""One's own schedule: --set reaches its knobs, and graft-tune searches those that it reads."""

import json
import re
import shutil
import unittest

import yaml
from harness import FolderTest, output_of, run

MATMUL = """!m = tensor<8x8xf32>
func.func @f(%a: !m, %b: !m) -> !m {
  %c = linalg.matmul ins(%a, %b : !m, !m) outs(%a : !m) -> !m
  return %c : !m
}
"""
ADD = MATMUL.replace("matmul", "add")


def knob(name, options, selected=True):
    value = f"= {options.split(', ')[0]} from" if selected else ""
    return f'%{name} = transform.tune.knob<"{name}"> {value} options = [{options}] -> !param\n'


def tile(name, op="linalg.matmul"):
    return f"""%all_{name} = transform.structured.match ops{{["{op}"]}} in %root : (!op) -> !op
      %part_{name}, %loop_{name} = transform.structured.tile_using_for %all_{name}
        tile_sizes [%{name}] : (!op, !param) -> (!op, !op)\n"""


def schedule(*steps, others=""):
    return f"""!op = !transform.any_op
    !param = !transform.any_param
    module attributes {{transform.with_named_sequence}} {{
      {others}
      transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
        {"".join(steps)}
        transform.yield
      }}
    }}"""


ROWS = schedule(knob("rows", "1, 2, 4"), tile("rows"))


class KnobTest(FolderTest):
    def config(self, text, **params):
        self.write("mine.mlir", text)
        stage = {"before": "prepare", "name": "mine", "schedule": "mine.mlir"}
        config = {"version": 1, "extends": "reference", "params": params, "pipeline": [stage]}
        return f"--config={self.write('mine.yaml', json.dumps(config))}"

    def tune(self, payload, *flags):
        """The params of each trial, and what was printed."""
        self.write("in.mlir", payload)
        result = run("graft-tune", "in.mlir", "-o", "tuned.yaml", *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        records = (self.folder / "in.trials.jsonl").read_text().splitlines()
        self.trials = [json.loads(line) for line in records]
        return sorted((trial["params"] for trial in self.trials), key=str), result.stderr

    def left_out(self, payload, *flags):
        self.write("in.mlir", payload)
        (self.folder / "in.trials.jsonl").unlink(missing_ok=True)
        printed = run("graft-tune", "in.mlir", "--trials=1", *flags, cwd=self.folder).stderr
        self.assertIn("searching", printed)
        found = re.search("leaving out (.*), which nothing reads", printed)
        return set(found[1].split(", ")) if found else set()


class Setting(KnobTest):
    def test_a_value_takes_the_type_of_its_knob(self):
        options = {
            "size": "4 : i32, 8 : i32",
            "scale": "1.5 : f32, 2.0 : f32",
            "label": '"a", "b"',
            "fast": "false, true",
            "sizes": "[1], [2, 3]",
        }
        note = 'transform.annotate %root "x.{0}" = %{0} : !op, !param\n'
        text = schedule(*(knob(name, one) + note.format(name) for name, one in options.items()))
        config = self.config(text.replace("{transform.readonly}", ""))
        values = ["size=8", "scale=2", "label=12", "fast=true", "sizes=[5, 6]"]
        flags = [config, "--stop-after=mine", *(f"--set={value}" for value in values)]
        self.assertIn(
            'x.fast = true, x.label = "12", x.scale = 2.000000e+00 : f32, x.size = 8 : i32, '
            "x.sizes = [5, 6]",
            output_of("graft-opt", *flags),
        )
        for value, words in (
            ("sise=1", "unknown param 'sise'; did you mean 'size'?"),
            ("size=big", "expected an integer for the param 'size'"),
        ):
            self.assert_fails(run("graft-opt", config, f"--set={value}", "none.mlir"), words)
        self.assertIn("like the options", run("graft-opt", config, "--set=sizes=[5").stderr)

    def test_a_schedule_of_the_command_line(self):
        file = self.write("rows.mlir", ROWS)
        for flags, payload in (
            (["--graft-interpreter"], MATMUL + ROWS),
            ([f"--graft-interpreter=schedule={file}"], MATMUL),
            (["--pass-pipeline=builtin.module(graft-interpreter)"], MATMUL + ROWS),
        ):
            command = ["graft-opt", *flags, "--config=cpu", "--stop-after=prepare"]
            self.assertIn("tensor<4x8xf32>", output_of(*command, "--set=rows=4", stdin=payload))
            self.assert_fails(run(*command, "--set=row=4", stdin=payload), "did you mean 'rows'?")

    def test_a_default_of_the_config_leaves_such_a_schedule_alone(self):
        payload = MATMUL + schedule(knob("unroll", "2, 4"), tile("unroll"))
        command = ["graft-opt", "--config=cpu", "--stop-after=prepare"]
        for flags, rows in (
            (["--graft-interpreter"], 2),
            (["--graft-interpreter", "--set=unroll=4"], 4),
            (["--graft-interpreter=knobs={unroll = 3}", "--set=unroll=4"], 3),
        ):
            self.assertRegex(output_of(*command, *flags, stdin=payload), rf"step %c{rows}\b")

    def test_graft_run_traces_one_compilation(self):
        command = ["graft-run", "-", "--graft-interpreter", "--config=reference", "--set=rows=4"]
        report = self.folder / "report.html"
        flags = ["--bisect", "--graft-trace", f"--graft-report={report}"]
        result = run(*command, *flags, stdin=MATMUL + ROWS)
        self.assertIn("matches", result.stdout)
        self.assertIn("rows = 4", result.stderr)
        self.assertEqual(result.stderr.count("tile_using_for"), 1)
        self.assertEqual(result.stderr.count("stage 'prepare'"), 1)
        self.assertIn("tile_using_for", report.read_text())
        self.assert_fails(run(*command, "--graft-stop-after=1"), "a flag of graft-opt")


class Searching(KnobTest):
    def test_the_options_of_a_knob(self):
        trials, _ = self.tune(MATMUL, self.config(ROWS))
        self.assertEqual(trials, [{"rows": "2"}, {"rows": "4"}, {}])
        self.assertEqual(len({trial["program"] for trial in self.trials}), 3)

    def test_the_options_of_the_config_win(self):
        trials, _ = self.tune(MATMUL, self.config(ROWS, rows={"default": 2, "options": [8]}))
        self.assertEqual(trials, [{"rows": "8"}, {}])

    def test_a_schedule_in_the_payload(self):
        payload = MATMUL + schedule(knob("rows", "2, 4", selected=False), tile("rows"))
        trials, _ = self.tune(payload, "--graft-interpreter", "--config=reference")
        self.assertEqual(trials, [{"rows": "4"}, {}])
        self.assertEqual({trial["status"] for trial in self.trials}, {"right"})
        rows = yaml.safe_load((self.folder / "tuned.yaml").read_text())["params"]["rows"]
        flags = ["--graft-interpreter", "--config=tuned.yaml", "--stop-after=prepare"]
        result = run("graft-opt", "in.mlir", *flags, cwd=self.folder)
        self.assertEqual(result.stderr, "")
        self.assertIn(f"tensor<{rows}x8xf32>", result.stdout)

    def test_the_key_holds_contents_and_no_paths(self):
        def count(folder):
            flags = [f"--graft-interpreter=schedule={folder}/rows.mlir", "--trials=1"]
            return len(self.tune(MATMUL, *flags, f"--config={folder}/c.yaml")[0])

        passes = "graft-interpreter{schedule=${path:nothing.mlir}}"
        stage = {"before": "prepare", "passes": passes}
        self.write(
            "a/c.yaml", json.dumps({"version": 1, "extends": "reference", "pipeline": [stage]})
        )
        self.write("a/rows.mlir", ROWS)
        self.write("a/nothing.mlir", schedule())
        shutil.copytree(self.folder / "a", self.folder / "b")
        self.assertEqual([count("a"), count("b")], [1, 1])
        self.write("b/rows.mlir", ROWS + "// Edited.")
        self.write("a/nothing.mlir", schedule() + "// Edited.")
        self.assertEqual([count("b"), count("a")], [2, 3])

    def test_with_nothing_read_the_config_is_the_result(self):
        trials, printed = self.tune(ADD, "--config=cpu")
        self.assertEqual(trials, [{}])
        self.assertIn("tile_rows", printed)
        self.assertEqual(yaml.safe_load((self.folder / "tuned.yaml").read_text())["extends"], "cpu")

    def test_what_the_shipped_schedules_read(self):
        self.assertNotIn("tile_rows", self.left_out(MATMUL, "--config=cpu"))
        unread = self.left_out(MATMUL, "--config=cuda", "--device=sim")
        self.assertLessEqual({"mma_tile_m", "mma_stages"}, unread)
        self.assertNotIn("tile_m", unread)

    def test_a_value_is_followed_through_calls(self):
        callee = f"""transform.named_sequence @tile(%root: !op {{transform.readonly}},
            %size: !param {{transform.readonly}}) {{ {tile("size")} transform.yield }}
          transform.named_sequence @choose() -> !param {{
            {knob("rows", "1, 2")} transform.yield %rows : !param
          }}"""
        calls = """%rows = transform.include @choose failures(propagate) () : () -> !param
          transform.include @tile failures(propagate) (%root, %rows) : (!op, !param) -> ()\n"""
        text = schedule(calls, knob("sums", "1, 2"), tile("sums", "linalg.add"), others=callee)
        config = self.config(text)
        self.assertEqual(self.left_out(MATMUL, config), {"sums"})
        self.assertEqual(self.left_out(ADD, config), {"rows"})

    def test_a_knob_that_another_brings_to_life_is_kept(self):
        branch = f"""transform.tune.alternatives<"tiles"> selected_region = %tiles : !param {{
            transform.yield
          }}, {{ {knob("rows", "1, 2")} {tile("rows")} transform.yield }}\n"""
        config = self.config(schedule(knob("tiles", "0, 1"), knob("idle", "1, 2"), branch))
        self.assertEqual(self.left_out(MATMUL, config), {"idle"})
        self.assertEqual(self.left_out(MATMUL, config, "--set=tiles=0"), {"idle", "rows"})


if __name__ == "__main__":
    unittest.main()
