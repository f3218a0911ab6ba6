"""What a whole model's file needs of the tools: one entry, MLIR's runtime, and short messages."""

import os
import pty
import re
import subprocess
import time
import unittest

from harness import EXAMPLE, FolderTest, output_of, run

HARNESS = """
func.func private @rtclock() -> f64
func.func private @printMemrefF32(tensor<*xf32>)
func.func private @double(%a: tensor<3xf32>) -> tensor<3xf32> {
  %r = arith.addf %a, %a : tensor<3xf32>
  return %r : tensor<3xf32>
}
func.func @main() {
  %start = call @rtclock() : () -> f64
  %x = arith.constant dense<[1.0, 2.0, 3.5]> : tensor<3xf32>
  %y = call @double(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %any = tensor.cast %y : tensor<3xf32> to tensor<*xf32>
  call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  %end = call @rtclock() : () -> f64
  %isLater = arith.cmpf oge, %end, %start : f64
  vector.print %isLater : i1
  return
}"""


class Harness(FolderTest):
    def test_entry(self):
        code = output_of(
            "graft-opt", "--config=cuda", "--emit=ptx", "--entry=double", stdin=HARNESS
        )
        self.assertIn(".entry", code)
        printed = output_of("graft-opt", "--entry=double", stdin=HARNESS)
        self.assertEqual(re.findall(r"func.func.*@\w+", printed), ["func.func @double"])
        self.assert_fails(run("graft-opt", "--entry=doubel", stdin=HARNESS), "mean 'double'")

    def test_timer_and_printers(self):
        printed = output_of("graft-run", "-", "--config=cpu", "--check", stdin=HARNESS)
        self.assertRegex(printed, r"(?s)\[2, +4, +7\]\n1\n.*matches")

    def test_random_variances_are_positive(self):
        text = """func.func @f(%x: !t, %variance: !t) -> (!t, !t) {
          %small = arith.constant dense<1.0e-5> : !t
          %sum = arith.addf %variance, %small : !t
          %scale = math.rsqrt %sum : !t
          return %x, %scale : !t, !t
        }""".replace("!t", "tensor<8xf32>")
        x, scale = output_of("graft-run", "-", "--config=cpu", stdin=text).splitlines()
        self.assertRegex(x, r"[\[ ]-0")
        self.assertNotIn("nan", scale.lower())


class Messages(FolderTest):
    def test_no_pages_of_ir(self):
        sums = "".join(f"%a{i + 1} = math.exp %a{i} : tensor<9xf32>\n" for i in range(40))
        text = f"""func.func @f(%a0: tensor<9xf32>, %any: memref<*xf32>, %i: index)
            -> tensor<9xf32> {{
          {sums} %m = memref.cast %any : memref<*xf32> to memref<9xf32>
          %x = tensor.extract %a40[%i] : tensor<9xf32>
          memref.store %x, %m[%i] : memref<9xf32>
          return %a40 : tensor<9xf32>
        }}"""
        result = run("graft-opt", self.write("f.mlir", text), "--config=cuda", "--emit=ptx")
        self.assertEqual(result.returncode, 1)
        self.assertLess(len(result.stderr.splitlines()), 30, result.stderr)

    def test_no_line_of_weights(self):
        text = f"""func.func @f() -> tensor<4xf32> {{
          %w = arith.constant dense_resource<w> : tensor<4xf32> // {"0" * 100_000}
          return %w : tensor<4xf32>
        }}"""
        result = run("graft-opt", self.write("f.mlir", text), "--config=cpu", "-o", os.devnull)
        self.assert_fails(result, "f.mlir:2:")
        self.assertLess(len(result.stderr), 1000)

    def test_the_payload_comes_first(self):
        result = run("graft-opt", EXAMPLE, "--config=cuda", "--set=tile_m=7", "--emit=ptx")
        first, *_ = lines = result.stderr.splitlines()
        self.assertRegex(first, rf"{EXAMPLE.name}:\d+:\d+: error: .*must divide tile_m")
        self.assertRegex(lines[3], r"gpu-kernels.mlir:\d+:\d+: note: in this step of the schedule")

    def test_progress_only_on_a_terminal(self):
        """The tools wait for their input, which makes the compile a long one."""
        path = self.folder / "f.mlir"
        os.mkfifo(path)
        ours, theirs = pty.openpty()
        command = ["graft-opt", path, "--config=cpu", "--emit=mlir", "-o", os.devnull]
        with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as shown:
            os.close(theirs)
            first = os.read(ours, 1000)
            path.write_text(HARNESS)
        self.assertEqual(shown.returncode, 0)
        self.assertRegex(first, rb"\[\d+ s\] reading the input\r")
        self.assertTrue(os.read(ours, 1 << 16).endswith(b"\r\x1b[K\r"))
        os.close(ours)

        with subprocess.Popen(command, stderr=subprocess.PIPE) as quiet:
            with path.open("w") as file:
                time.sleep(2.5)
                file.write(HARNESS)
            self.assertEqual(quiet.stderr.read(), b"")


if __name__ == "__main__":
    unittest.main()
