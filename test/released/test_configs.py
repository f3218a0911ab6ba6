"""The params and stage names of the shipped configs, and users' copies of the released ones."""

import re
import unittest

import yaml
from harness import FolderTest, output_of
from released import (
    CONFIGS,
    DYNAMIC,
    HALF,
    LAUNCH,
    LAYER,
    LOOP,
    PLAIN_KINDS,
    TARGETS,
    quiet_output_of,
    resolve,
)

# The stages in order, each with an op that the IR has after it.
GPU_STAGES = {
    "prepare": "linalg.matmul ins.*tensor<",
    "tile": "gpu.launch ",
    "map": "gpu.launch ",
    "outline": "gpu.func ",
}
LLVM_STAGES = {"loops": "scf.for ", "llvm": "llvm.func "}
STAGES = {
    "cpu": {
        "prepare": GPU_STAGES["prepare"],
        "fuse": "linalg.* outs.*memref<",
        "kernels": "vector<",
        "memory": "func.func ",
        "threads": "func.func ",
        **LLVM_STAGES,
    },
    "cuda": {**GPU_STAGES, "nvvm": "nvvm.kernel"},
    "rocm": {**GPU_STAGES, "rocdl": "rocdl.kernel"},
    "vulkan": {**GPU_STAGES, "shaders": "gpu.func "},
    "reference": {
        "prepare": GPU_STAGES["prepare"],
        "decompose": GPU_STAGES["prepare"],
        "bufferize": "linalg.matmul ins.*memref<",
        "memory": "func.func ",
        **LLVM_STAGES,
    },
}
DEVICES = {"cpu": "cpu", "cuda": "sim", "vulkan": "vulkan"}


def copy_of(config):
    return CONFIGS / f"{config}.yaml"


class ConfigTest(FolderTest):
    def extend(self, base, *stages, **keys):
        config = {"version": 1, "extends": base, "pipeline": list(stages), **keys}
        return self.write(f"{len(list(self.folder.iterdir()))}.yaml", yaml.dump(config))

    def compile(self, payload, config, *flags):
        kind = PLAIN_KINDS[resolve(config)["target"]["kind"]]
        return quiet_output_of("graft-opt", payload, f"--config={config}", f"--emit={kind}", *flags)

    def check(self, payload, config, *flags):
        device = DEVICES[resolve(config)["target"]["kind"]]
        quiet_output_of(
            "graft-run", payload, f"--config={config}", f"--device={device}", "--check", *flags
        )


class Names(ConfigTest):
    def test_params(self):
        for config in TARGETS:
            with self.subTest(config):
                params = yaml.safe_load(copy_of(config).read_text())["params"]
                values = {n: p.get("options", [p["default"]])[-1] for n, p in params.items()}
                printed = quiet_output_of(
                    *("graft-opt", f"--config={config}", "--print-config"),
                    *(f"--set={name}={value}" for name, value in values.items()),
                )
                now = yaml.safe_load(printed)["params"]
                self.assertEqual({name: now[name]["default"] for name in values}, values)

    def test_stop_after(self):
        for config, stages in STAGES.items():
            for stage, op in stages.items():
                with self.subTest(config=config, stage=stage):
                    flags = [f"--config={config}", f"--stop-after={stage}"]
                    self.assertRegex(quiet_output_of("graft-opt", LAYER, *flags), op)

    def test_edits_take_whole_stages(self):
        for config, stages in {**STAGES, "reference-cuda": STAGES["cuda"]}.items():
            with self.subTest(config):
                edits = {
                    stage: [
                        {edit: stage, "passes": f"print-ir{{label={edit}-{stage}}}"}
                        for edit in ("before", "replace", "after")
                    ]
                    for stage in stages
                }
                edited = self.extend(config, *sum(reversed(edits.values()), []))
                steps = ",".join(step.get("passes", "") for step in resolve(edited)["pipeline"])
                groups = [",".join(edit["passes"] for edit in three) for three in edits.values()]
                self.assertRegex(steps, ".*".join(map(re.escape, groups)))

    def test_before_and_after_see_the_same_ir_as_stop_after(self):
        for config, stage, following in (("cpu", "fuse", "kernels"), ("cuda", "tile", "map")):
            expected = output_of("graft-opt", LAYER, f"--config={config}", f"--stop-after={stage}")
            for edit in ({"after": stage}, {"before": following}):
                with self.subTest(config=config, edit=edit):
                    edited = self.extend(config, {**edit, "name": "mine", "passes": "symbol-dce"})
                    flags = [f"--config={edited}", "--stop-after=mine"]
                    self.assertEqual(output_of("graft-opt", LAYER, *flags), expected)


class Copies(ConfigTest):
    def test_numbers(self):
        for config in DEVICES:
            for payload in (LAYER, DYNAMIC, LOOP):
                with self.subTest(config=config, payload=payload.stem):
                    self.check(payload, copy_of(config))

    def test_rocm(self):
        for payload in (LAYER, DYNAMIC, LOOP):
            with self.subTest(payload.stem):
                self.assertIn("amdgpu_kernel", self.compile(payload, copy_of("rocm")))

    def test_references(self):
        self.check(LAYER, copy_of("reference"))
        self.check(LAUNCH, copy_of("reference-cuda"))

    def test_threads(self):
        self.check(LAYER, copy_of("cpu"), "--set=threads=2")

    def test_params_choose_tensor_cores(self):
        for config in ("cuda", copy_of("cuda")):
            for setting, has_mma in (("chip=sm_90", 1), ("chip=sm_75", 0), ("tensor_cores=0", 0)):
                with self.subTest(config=config, setting=setting):
                    ptx = self.compile(HALF, config, f"--set={setting}")
                    self.assertEqual("mma.sync" in ptx, has_mma)
        self.check(HALF, copy_of("cuda"))

    def test_each_stage_replaces_the_shipped_one(self):
        for config in TARGETS:
            copy = resolve(copy_of(config))
            for stage in STAGES[config]:
                with self.subTest(config=config, stage=stage):
                    steps = [
                        {"replace": stage} | {k: v for k, v in step.items() if k != "name"}
                        for step in copy["pipeline"]
                        if step["name"] == stage
                    ]
                    self.assertTrue(steps)
                    edited = self.extend(config, *steps)
                    flags = [f"--config={edited}", f"--emit={PLAIN_KINDS[config]}"]
                    quiet_output_of("graft-opt", DYNAMIC, *flags)

    def test_schedules_replace_shipped_stages(self):
        def replace(stage, schedule):
            return {"replace": stage, "schedule": str(CONFIGS / "schedules" / schedule)}

        tile, mapping = replace("tile", "gpu-tile.mlir"), replace("map", "gpu-map.mlir")
        example = (CONFIGS / "examples/linear_relu.mlir").read_text()
        small = example.replace("512", "20").replace("1024", "33").replace("768", "17")
        payload = self.write("linear_relu.mlir", small)
        for config, *stages in (
            ("cuda", tile),
            ("cuda", tile, mapping),
            ("vulkan", mapping),
            ("cpu", replace("kernels", "cpu-kernels.mlir")),
            ("cpu", replace("fuse", "fuse.mlir")),
            ("reference", replace("bufferize", "bufferize.mlir")),
        ):
            with self.subTest(config=config, stages=[stage["replace"] for stage in stages]):
                self.check(payload, self.extend(config, *stages))


if __name__ == "__main__":
    unittest.main()
