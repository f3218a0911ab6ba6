"""Reproducers, last words, limits of nesting, and the report in a browser."""

import html
import os
import re
import shlex
import unittest

from harness import EXAMPLE, FolderTest, output_of, run

TENSOR = "tensor<8xf32>"
MATCH = '%e = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op\n'
TILE = "%t, %l = transform.structured.tile_using_for %e tile_sizes [4] : (!op) -> (!op, !op)\n"
# Upstream's op divides by the target size.
CRASH = """%s:3 = transform.structured.multitile_sizes %e {dimension = 0, target_size = 0}
  : (!op) -> !transform.param<i64>
"""


def function(name="f", attributes="", length=1):
    exp = f"linalg.exp {attributes} ins(%a : {TENSOR}) outs(%a : {TENSOR}) -> {TENSOR}"
    body = "".join(f"  %e{i} = {exp}\n" for i in range(length))
    return f"func.func @{name}(%a: {TENSOR}) -> {TENSOR} {{\n{body}  return %e0 : {TENSOR}\n}}\n"


def schedule(steps, helpers=""):
    return f"""!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{
{helpers}transform.named_sequence @__transform_main(%root: !op) {{
{steps}transform.yield
}}
}}"""


class Reproducers(FolderTest):
    def replay(self, *flags, stdin=""):
        """Runs a failing command, and then the command in its reproducer."""
        path = self.folder / "reproducer.mlir"
        first = run("graft-opt", *flags, f"--graft-reproducer={path}", stdin=stdin)
        self.assertNotEqual(first.returncode, 0)
        command = path.read_text().splitlines()[0].removeprefix("// RUN: ")
        self.assertNotIn(str(EXAMPLE.parents[1]), command)
        second = run("sh", "-c", command.replace("%s", shlex.quote(str(path))))
        self.assertNotEqual(second.returncode, 0)
        return first.stderr, second.stderr

    def assert_same_error(self, *flags, stdin=""):
        first, second = (re.search("error: .*", e)[0] for e in self.replay(*flags, stdin=stdin))
        self.assertEqual(first, second)

    def test_bare_schedule_from_before_its_changes(self):
        text = function() + schedule(MATCH + TILE + TILE.replace("%t, %l", "%u, %m"))
        self.assert_same_error("--graft-interpreter", stdin=text)

    def test_step_on_an_ancestor_of_its_schedule(self):
        text = schedule("transform.apply_dce to %root : !op\n")
        self.assert_same_error("--graft-interpreter", stdin=text)

    def test_schedule_of_a_config_with_its_knobs(self):
        self.assert_same_error(EXAMPLE, "--config=cuda", "--emit=ptx", "--set=shared_bytes=16")

    def test_passes_of_a_config(self):
        config = self.write("c.yaml", "version: 1\npipeline: [passes: graft-buffer-signature]")
        text = "func.func @f(%a: tensor<*xf32>) { return }"
        self.assert_same_error(f"--config={config}", stdin=text)

    def test_target(self):
        text = "func.func private @g()\nfunc.func @f() { call @g() : () -> ()\n return }"
        self.assert_same_error("--config=cuda", "--emit=ptx", stdin=text)

    def test_crash_names_its_step(self):
        text = function() + schedule(MATCH + CRASH)
        first, second = self.replay("--graft-interpreter=adopt=false", stdin=text)
        words = "Running the step 'transform.structured.multitile_sizes' at loc("
        self.assertIn(words + '"<stdin>":9:8)', first)
        self.assertIn(words, second)

    def test_none_on_success(self):
        flag = f"--graft-reproducer={self.folder}/r.mlir"
        output_of(
            "graft-opt", "--graft-interpreter", flag, stdin=function() + schedule(MATCH + TILE)
        )
        self.assertEqual(os.listdir(self.folder), [])


class Nesting(FolderTest):
    def interpret(self, text):
        return run("graft-opt", "--graft-interpreter", stdin=text)

    def test_brackets(self):
        for start, opening in (("", "module {"), ("#a = ", "["), ("!t = ", "tuple<")):
            self.assert_fails(
                self.interpret(start + opening * 100_000), "<stdin>:1:", "1000 brackets"
            )

    def test_brackets_that_are_not_open(self):
        text = f'// {"(" * 2000}\nmodule attributes {{a.b = "{"[" * 2000}"}} {{}}\n'
        sets = "".join(f"#s{i} = affine_set<(d) : (d <= 4, d >= 0)>\n" for i in range(2000))
        output_of("graft-opt", stdin=sets + text)

    def test_regions(self):
        self.assertEqual(self.interpret("module {" * 399 + "}" * 399 + schedule("")).returncode, 0)
        self.assert_fails(self.interpret("module {" * 900 + "}" * 900), "limit of 400 regions")

    def test_calls(self):
        def chain(length):
            call = "transform.include @s{} failures(propagate) (%root) : (!op) -> ()\n"
            helpers = "".join(
                f"transform.named_sequence @s{i}(%root: !op {{transform.readonly}}) {{\n"
                f"{call.format(i - 1) if i else ''}transform.yield\n}}\n"
                for i in range(length)
            )
            return self.interpret(schedule(call.format(length - 1), helpers))

        self.assertEqual(chain(250).returncode, 0)
        self.assert_fails(chain(300), "limit of 256")


class Report(FolderTest):
    def render(self, text, address="", command=("graft-opt", "--graft-interpreter")):
        """The page's body, without its scripts, once a browser has run those."""
        page = self.folder / "report.html"
        run(*command, f"--graft-report={page}", stdin=text)
        self.assertNotRegex(page.read_text(), "https?:")
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags += ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
        flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        profile = f"--user-data-dir={self.folder}/profile"
        dom = output_of("chromium", *flags, profile, "--dump-dom", page.as_uri() + address)
        return dom[dom.index("<body>") : dom.index('<script id="data"')]

    def test_text_stays_text(self):
        markup = "</script><img src=x onerror=alert(1)><!--"
        payload = function(attributes=f'{{note = "{markup}"}}')
        body = self.render(payload + schedule(MATCH + TILE), "#step=2")
        self.assertIn("#2 transform.graft.structured.tile_using_for", body)
        self.assertRegex(body, '<div class="added">[^<]*' + re.escape(html.escape(markup)))
        self.assertNotIn("<img", body)

    def test_profile(self):
        text = """func.func @f(%x: tensor<99xf32>) -> tensor<99xf32> {
          %y = arith.mulf %x, %x : tensor<99xf32> loc("</script><img>")
          return %y : tensor<99xf32>
        }"""
        flags = ["--config=cpu", "--bench", "--repeat=1", "--profile"]
        body = self.render(text, command=["graft-run", "-", *flags])
        self.assertRegex(
            body, '<table id="profile">(?s:.*)>loops 99<.*>&lt;/script&gt;&lt;img&gt;<'
        )
        self.assertIn("stage 'kernels'", body)

    def test_opens_on_the_failure(self):
        body = self.render(function() + schedule(MATCH + TILE.replace("[4]", "[-4]")))
        self.assertIn('<td class="REFUSED">', body)
        self.assertRegex(body, '<pre id="messages">expected the tile size')

    def test_knobs_fold_and_open(self):
        knob = '%{0} = transform.tune.knob<"{0}"> = 4 from options = [4] -> !transform.any_param\n'
        text = function() + schedule(knob.format("m") + knob.format("n") + MATCH + TILE)
        for address, numbers in (("", ["1-2", "3", "4"]), ("#step=2", ["1-2", "1", "2", "3", "4"])):
            body = self.render(text, address)
            self.assertEqual(re.findall(r'<tr[^>]*><td class="quiet">([^<]*)', body), numbers)
            self.assertIn("m = 4, n = 4", body)
            self.assertIn("4 steps", body)

    def test_ten_thousand_ops(self):
        each = (
            "transform.foreach %e : !op {\n^bb0(%one: !op):\n" + TILE.replace("%e", "%one") + "}\n"
        )
        text = "".join(function(f"f{i}", length=10) for i in range(1000))
        body = self.render(text + schedule(MATCH + each))
        self.assertIn("10002 steps", body)
        self.assertIn("Show more (9502 left)", body)


if __name__ == "__main__":
    unittest.main()
