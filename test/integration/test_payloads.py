"""Every payload of test/payloads, by every shipped config."""

import json
import os
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, SOURCE, FolderTest, output_of, run

sys.path[:0] = [str(SOURCE / "test/payloads"), str(SOURCE / "test/bench")]

import families  # noqa: E402
import graphs  # noqa: E402
import workloads  # noqa: E402

CONFIGS = BUILD / "share/graft/configs"
MATRIX = "tensor<64x64xf32>"


class EveryPayload(FolderTest):
    def assert_all_pass(self, tool, *flags, skipped=()):
        files = [
            *sorted((SOURCE / "test/payloads").glob("*.mlir")),
            *families.write_all(self.folder),
        ]
        files = [file for file in files if not any(word in file.stem for word in skipped)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = pool.map(lambda file: run(tool, file, *flags), files)
        for file, result in zip(files, results, strict=True):
            with self.subTest(file.stem):
                self.assertEqual(result.returncode, 0, result.stderr)

    def test_cpu(self):
        self.assert_all_pass("graft-run", "--config=cpu", "--check")

    def test_cuda(self):
        self.assert_all_pass("graft-run", "--config=cuda", "--device=sim", "--check")

    def test_rocm_compiles(self):
        self.assert_all_pass("graft-opt", "--config=rocm", "--set=chip=gfx942", "-o", os.devnull)

    def test_vulkan(self):
        self.assert_all_pass("graft-run", "--config=vulkan", "--check")

    def test_spirv_is_valid(self):
        binary = self.folder / "k.spv"
        for file in [*(SOURCE / "test/payloads").glob("*.mlir"), *families.write_all(self.folder)]:
            with self.subTest(file.stem):
                output_of("graft-opt", file, "--config=vulkan", "-o", binary)
                output_of("spirv-val", "--target-env", "vulkan1.1", binary)


class RandomGraphs(FolderTest):
    def test_fusion_keeps_the_numbers(self):
        inputs = ["--input=random:4x4", "--input=random:4x4", "--input=2"]
        for seed in range(int(os.environ.get("GRAFT_GRAPHS", "4"))):
            file = self.write("graph.mlir", graphs.graph(seed, 24, is_dynamic=seed % 4 == 3))
            flags = ["--config=cpu"] if seed % 2 else ["--config=cuda", "--device=sim"]
            with self.subTest(seed):
                output_of("graft-run", file, *flags, *inputs, "--check")


class Kernels(FolderTest):
    def compile(self, payload, config="cuda"):
        """The launch description."""
        output = self.folder / "k.ptx"
        output_of("graft-opt", f"--config={config}", "--emit=ptx", "-o", output, stdin=payload)
        return json.loads(output.with_suffix(".json").read_text())

    def check(self, payload, config="cuda"):
        file = self.write("payload.mlir", payload)
        output_of("graft-run", file, f"--config={config}", "--device=sim", "--check")

    def extend(self, *stages):
        config = {"version": 1, "extends": "cuda", "pipeline": stages}
        return self.write("mine.yaml", json.dumps(config))

    def test_a_layer_is_one_kernel_with_no_temporary(self):
        description = self.compile(workloads.CHAINS["equal layers"](5))
        self.assertEqual(len(description["kernels"]), 1)
        self.assertEqual(description["functions"][0]["temporaries"], [])

    def test_equal_layers_share_their_kernel(self):
        launches = self.compile(workloads.CHAINS["equal layers"](15))["kernels"]
        self.assertEqual(len(launches), 3)
        self.assertEqual(len({launch["name"] for launch in launches}), 1)

    def test_a_layer_between_reshapes_is_one_kernel(self):
        description = self.compile((SOURCE / "test/payloads/reshaped_layer.mlir").read_text())
        self.assertEqual(len(description["kernels"]), 1)
        self.assertEqual(description["functions"][0]["temporaries"], [])

    def test_softmax_is_three_kernels(self):
        payload = f"""func.func @f(%a: {MATRIX}) -> {MATRIX} {{
          %r = linalg.softmax dimension(1) ins(%a : {MATRIX}) outs(%a : {MATRIX}) -> {MATRIX}
          return %r : {MATRIX}
        }}"""
        self.assertLessEqual(len(self.compile(payload)["kernels"]), 3)

    def test_a_long_chain_is_cut_into_few_kernels(self):
        payload = workloads.elementwise(300)
        self.assertEqual(len(self.compile(payload)["kernels"]), 2)
        self.check(payload.replace("linalg.mul", "linalg.min").replace("f32", "i32"))

    def test_copies_of_the_schedules_replace_stages(self):
        payload = (CONFIGS / "examples/linear_relu.mlir").read_text()
        payload = payload.replace("512", "20").replace("1024", "33").replace("768", "17")
        tile, mapping = (
            {
                "replace": stage,
                "schedule": str(self.write(name, (CONFIGS / "schedules" / name).read_text())),
            }
            for stage, name in [("tile", "gpu-tile.mlir"), ("map", "gpu-map.mlir")]
        )
        for stages in ([tile], [mapping], [tile, mapping]):
            with self.subTest([stage["replace"] for stage in stages]):
                self.check(payload, self.extend(*stages))

    def test_a_stage_after_prepare_finds_named_ops_on_tensors(self):
        schedule = self.write(
            "tile.mlir",
            """!op = !transform.any_op
            module attributes {transform.with_named_sequence} {
              transform.named_sequence @__transform_main(%root: !op) {
                %all = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
                %one = transform.split_handle %all : (!op) -> !op
                %part, %loop = transform.structured.tile_using_for %one tile_sizes [0, 0, 32]
                  : (!op) -> (!op, !op)
                transform.yield
              }
            }""",
        )
        config = self.extend({"after": "prepare", "schedule": str(schedule)})
        payload = workloads.CHAINS["equal layers"](5)
        self.assertEqual(len(self.compile(payload, config)["kernels"]), 2)
        self.check(payload, config)

    def test_refusals_name_the_op_and_the_stage(self):
        loop = """func.func @f(%n: index, %a: {0}, %b: {0}) {{
          %c1 = arith.constant 1 : index
          %x = arith.constant 1.0 : f32
          %r:2 = scf.for %i = %c1 to %n step %c1 iter_args(%p = %a, %q = %b) -> ({0}, {0}) {{
            linalg.fill ins(%x : f32) outs(%p : {0})
            scf.yield %q, %p : {0}, {0}
          }}
          return
        }}""".format("memref<4xf32>")
        growing = """func.func @f(%n: index, %out: memref<f32>) {
          %c1 = arith.constant 1 : index
          scf.for %i = %c1 to %n step %c1 {
            %t = memref.alloc(%i) : memref<?xf32>
            linalg.dot ins(%t, %t : memref<?xf32>, memref<?xf32>) outs(%out : memref<f32>)
          }
          return
        }"""
        for payload, words in [(loop, "got a memref"), (growing, "extents are known outside")]:
            result = run("graft-opt", "--config=cuda", "--emit=ptx", stdin=payload)
            self.assert_fails(result, "<stdin>:4:", "'scf.for'", words, "stage 'tile/")


if __name__ == "__main__":
    unittest.main()
