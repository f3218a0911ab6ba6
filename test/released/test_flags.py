"""The released flags, passes, --emit kinds and devices, with and without the default plugins."""

import re
import unittest

import numpy as np
import yaml
from cuda_driver import StandIn
from harness import FolderTest, has_ptxas, output_of, run
from released import (
    DYNAMIC,
    LAUNCH,
    LAYER,
    LIBRARIES,
    PLAIN_KINDS,
    TARGETS,
    load_flags,
    quiet_output_of,
    resolve,
)

BARE = "--no-default-plugins"
SHARED_FLAGS = "config set plugin-dir no-default-plugins version "
RUN_FLAGS = SHARED_FLAGS + "device entry input seed tolerance timeout "
FLAGS = {
    "graft-opt": SHARED_FLAGS
    + """o emit depfile list-plugins list-configs print-config load-dialect-plugin load-pass-plugin
    graft-trace graft-diff graft-verify-each graft-stop-after graft-reproducer graft-report""",
    "graft-run": RUN_FLAGS + "output check bisect bench repeat json",
    "graft-tune": RUN_FLAGS + "o budget trials records merge shard hardware",
}

# Each pass with a value for each of its options. These need no plugin to be named.
LOWERING_PASSES = {
    "graft-erase-schedules": "",
    "graft-if-present": "dialect=func pipeline=cse",
    "graft-buffer-signature": "",
    "graft-check-extents": "late=true",
    "graft-decompose": "",
    "graft-flatten-control-flow": "",
    "graft-launch-control-flow": "",
    "graft-describe-cpu": "cpu=native",
    "graft-sink-into-launches": "",
    "graft-merge-kernels": "",
    "graft-expand-kernel-arguments": "",
    "graft-expand-reshapes": "",
    "graft-free-buffers": "",
    "graft-parallelize": "threads=2",
    "graft-prepare-llvm": "",
    "graft-prepare-rocdl": "",
}
INTERPRETER_OPTIONS = """adopt debug-bind-trailing-args debug-payload-root-tag
    disable-expensive-checks entry-point knobs schedule schedule-hex strict"""

# What each kind's file starts with or, if it is text, holds.
ELF = b"^\x7fELF"
KINDS = {
    "cpu": {"mlir": b"llvm.func", "llvm": b"\ndefine ", "object": ELF, "shared": ELF},
    "cuda": {
        "mlir": b"nvvm.",
        "llvm": b"nvptx64",
        "ptx": b"\n.target sm_80",
        "cubin": ELF,
        "fatbin": b"^\x50\xed\x55\xba",
        "object": ELF,
        "shared": ELF,
    },
    "rocm": {"mlir": b"rocdl.", "llvm": b"amdgcn", "hsaco": ELF},
    "vulkan": {"mlir": b"gpu.func", "spirv": b"^\x03\x02\x23\x07"},
}

AS_LAUNCH = LAUNCH.read_text()
AS_LOOP = """
func.func @twice(%x: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %old = memref.load %x[%i] : memref<8xf32>
    %new = arith.addf %old, %old : f32
    memref.store %new, %x[%i] : memref<8xf32>
  }
  return
}"""
OUTLINE = "graft-buffer-signature,gpu-kernel-outlining"
NVVM = ",gpu.module(convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},reconcile-unrealized-casts)"
LLVM = """graft-buffer-signature,lower-affine,graft-prepare-llvm,convert-scf-to-cf,convert-to-llvm,
    reconcile-unrealized-casts"""


class Flags(FolderTest):
    def test_flags_of_the_tools(self):
        for tool, flags in FLAGS.items():
            with self.subTest(tool):
                listed = re.findall(r"^  --?([\w-]+)", output_of(tool, "--help"), re.M)
                self.assertEqual(set(flags.split()) - set(listed), set())

    def test_run_takes_passes_and_both_it_and_tune_take_plugins(self):
        core = LIBRARIES["Core"]
        flags = [*load_flags(core), f"--load-pass-plugin={core}"]
        output_of("graft-run", DYNAMIC, "--config=cpu", *flags, "--graft-decompose")
        flags += ["--trials=1", f"--records={self.folder}/records"]
        self.assertIn("extends", output_of("graft-tune", DYNAMIC, "--config=cpu", *flags))

    def test_configs_are_listed(self):
        listed = {line.split()[0] for line in output_of("graft-opt", "--list-configs").splitlines()}
        self.assertLessEqual({*TARGETS, "reference", "reference-cuda"}, listed)

    def assert_runs_passes(self, passes, *flags):
        result = run("graft-opt", "--dump-pass-pipeline", *flags, stdin=AS_LOOP)
        self.assertEqual(result.returncode, 0, result.stderr)
        for name, options in passes.items():
            self.assertIn(name, result.stderr)
            for option in options.split():
                self.assertRegex(result.stderr, name + r"\{.*" + option)

    def test_lowering_passes(self):
        flags = [
            f"--{name}={options}" if options else f"--{name}"
            for name, options in LOWERING_PASSES.items()
        ]
        pipeline = ",".join(f"{name}{{{options}}}" for name, options in LOWERING_PASSES.items())
        pipeline = pipeline.replace("graft-prepare-rocdl{}", "gpu.module(graft-prepare-rocdl)")
        for defaults in ([], [BARE]):
            for words in (flags, [f"--pass-pipeline=builtin.module({pipeline})"]):
                with self.subTest(defaults=defaults, words=words):
                    self.assert_runs_passes(LOWERING_PASSES, *defaults, *words)

    def test_interpreter(self):
        schedule = self.write(
            "schedule.mlir",
            """module attributes {transform.with_named_sequence} {
              transform.named_sequence @go(%root: !transform.any_op, %ops: !transform.any_op) {
                transform.yield } }""",
        )
        options = f"schedule={schedule} entry-point=go debug-bind-trailing-args=func.func"
        for defaults in ([], [BARE, *load_flags(LIBRARIES["Core"])]):
            for flag in (
                f"--graft-interpreter={options}",
                f"--pass-pipeline=builtin.module(graft-interpreter{{{options}}})",
            ):
                with self.subTest(defaults=defaults, flag=flag):
                    passes = {"graft-interpreter": INTERPRETER_OPTIONS}
                    self.assert_runs_passes(passes, *defaults, flag)


class Targets(FolderTest):
    def assert_emits(self, target, kind, *flags):
        path = self.folder / f"{target}-{kind}.out"
        result = run("graft-opt", *flags, f"--emit={kind}", "-o", path)
        if result.returncode and (
            (kind in ("cubin", "fatbin") and not has_ptxas())
            or (kind == "hsaco" and "; install " in result.stderr)
        ):
            self.skipTest("the toolkit is missing")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(path.read_bytes(), KINDS[target][kind])

    def test_default_kinds(self):
        kinds = [resolve(target)["emit"] for target in TARGETS]
        self.assertEqual(kinds, ["shared", "cubin", "hsaco", "spirv"])

    def test_every_kind_needs_no_plugin(self):
        for target, kinds in KINDS.items():
            lowered = self.folder / f"{target}.mlir"
            output_of("graft-opt", DYNAMIC, f"--config={target}", "--emit=mlir", "-o", lowered)
            config = self.write(
                "target.yaml", yaml.dump({"version": 1, "target": resolve(target)["target"]})
            )
            for kind in kinds:
                with self.subTest(target=target, kind=kind):
                    self.assert_emits(target, kind, BARE, f"--config={config}", lowered)

    def test_shipped_configs_need_only_the_released_libraries(self):
        flags = [BARE, *load_flags(*LIBRARIES.values())]
        for config, target in [
            *zip(TARGETS, TARGETS, strict=True),
            ("reference", "cpu"),
        ]:
            with self.subTest(config):
                self.assert_emits(target, PLAIN_KINDS[target], *flags, f"--config={config}", LAYER)
        output_of("graft-run", DYNAMIC, *flags, "--config=cpu", "--check")


class Devices(FolderTest):
    def run_without_plugins(self, device, payload, passes, target, env=None):
        config = {"version": 1, "pipeline": [{"passes": passes}], "target": target}
        np.save(self.folder / "x.npy", np.arange(8, dtype=np.float32))
        quiet_output_of(
            *("graft-run", self.write("twice.mlir", payload), BARE, f"--device={device}"),
            f"--config={self.write('bare.yaml', yaml.dump(config))}",
            *("--input=x.npy", "--output=y.npy"),
            cwd=self.folder,
            env=env,
        )
        return np.load(self.folder / "y.npy").tolist()

    def test_devices_need_no_plugin(self):
        for device, *how in (
            ("cpu", AS_LOOP, LLVM, {"kind": "cpu", "chip": "native"}),
            ("sim", AS_LAUNCH, OUTLINE + NVVM, {"kind": "cuda", "chip": "sm_80"}),
            ("vulkan", AS_LAUNCH, OUTLINE, {"kind": "vulkan"}),
        ):
            with self.subTest(device):
                self.assertEqual(self.run_without_plugins(device, *how), list(range(0, 16, 2)))

    def test_cuda_needs_no_plugin(self):
        driver = StandIn(self.folder)
        kernel = '{"name": "twice_kernel", "arguments": [{"shape": [8]}]}'
        env = driver.environment(self.write("twice.json", f'{{"kernels": [{kernel}]}}'))
        target = {"kind": "cuda", "chip": "sm_80"}
        self.run_without_plugins("cuda", AS_LAUNCH, OUTLINE + NVVM, target, env)
        self.assertEqual(len(driver.calls("cuLaunchKernel")), 1)


if __name__ == "__main__":
    unittest.main()
