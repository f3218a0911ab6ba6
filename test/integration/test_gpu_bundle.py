"""The GPU bundle and the PyTorch and CuPy examples, on stand-ins. Skipped without ptxas."""

import importlib.util
import json
import math
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from cuda_driver import StandIn
from harness import BUILD, EXAMPLE, PACKAGE, SKIPPED, SOURCE, FolderTest, has_ptxas, output_of, run

SCRIPTS = SOURCE / "scripts/gpu_bundle"
sys.path.append(str(SCRIPTS))
import cases  # noqa: E402
import recorded  # noqa: E402
import sass  # noqa: E402
from runner.manifest import choose_binaries  # noqa: E402
from runner.record import choose_params, format_config  # noqa: E402

# The variants of the first case have blocks of 256, 64 and 128 threads.
TABLE = '''
from dataclasses import replace

import numpy as np
from cases import *

T = tensor("f32", 4, 4)
CHAIN = f"""func.func @chain(%a: {T}, %b: {T}) -> {T} {{
  {product("matmul", T, T, T)}
  %c = arith.constant dense<{[[1.0 + (i == j) for i in range(4)] for j in range(4)]}> : {T}
  %result = linalg.matmul ins(%product, %c : {T}, {T}) outs(%zeros : {T}) -> {T}
  return %result : {T}
}}"""
SMALL = [tiles(16, 16, 8, 4, 4)]
X = np.arange(16, dtype="f").reshape(4, 4)


def named(name, case):
    return replace(case, name=name, payload=case.payload.replace("@matmul", f"@{name}"))


CASES = [
    linear_relu(40, 24, 8, [tiles(32, 32, 8, *thread) for thread in ((2, 2), (4, 4), (2, 4))]),
    matmul(9, 7, 5, "f16", variants=SMALL),
    matmul(4, 8, 8, batch=3, variants=SMALL),
    Case("chain", CHAIN, "(a @ b) + (a @ b).sum(1).reshape((4, 1))", ["torch.matmul(a, b)"],
         [tiles(4, 4, 4, 1, 1)], bytes_moved=64_000),
    named("dynamic", dynamic_matmul(8, 8, 8, "f32", SMALL)),
    named("bytes", matmul(16, 16, 32, "i8", variants=[{}, {"chip": "sm_90a"}])),
    named("recorded",
          RecordedCase("", matmul(4, 4, 4).payload, [X, X], [X @ X + 1e-3], [2e-3], SMALL)),
]
'''
ONE_CASE = "from cases import *\nCASES = [matmul(8, 8, 8, variants=[tiles(8, 8, 8, 2, 2)])]\n"
LINEAR = "linear_relu_f32_40x24x8"


def make(table, output, *flags, env=None):
    return run(
        *(sys.executable, SCRIPTS / "make.py", f"--graft-opt={BUILD}/bin/graft-opt"),
        *(f"--cases={table}", "-o", output, *flags),
        env=env,
    )


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def setUpModule():
    global DRIVER, BUNDLE
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    DRIVER, BUNDLE = StandIn(folder), folder / "bundle"
    (folder / "table.py").write_text(TABLE)
    result = make(folder / "table.py", BUNDLE)
    assert result.returncode == 0, result.stderr


def on_stand_ins(folder, pattern, defects=None, **settings):
    return DRIVER.environment(*folder.glob(pattern), **settings) | {
        "PYTHONPATH": f"{SOURCE}/test/support/frameworks:{SOURCE}/test/support",
        "STAND_IN_DESCRIPTIONS": folder / pattern,
        "STAND_IN_DEFECTS": json.dumps(defects or {}),
    }


class Maker(FolderTest):
    def make(self, *flags, table=ONE_CASE, env=None):
        path = self.write("table.py", table)
        return make(path, self.folder / "out", "--chips=sm_80", *flags, env=env)

    def test_cubins_hold_the_code_that_graft_opt_writes(self):
        manifest = json.loads((BUNDLE / "manifest.json").read_text())
        variant = manifest["cases"][0]["variants"][1]
        self.assertEqual([build["chip"] for build in variant["builds"]], ["sm_80", "sm_90"])
        build, cubin = variant["builds"][1], self.folder / "a.cubin"
        output_of(
            *("graft-opt", BUNDLE / f"kernels/{LINEAR}/payload.mlir", "--config=cuda"),
            *(*variant["flags"], "--set=chip=sm_90", "-o", cubin),
        )
        # The whole files differ, since ptxas records its flags.
        dump = ("llvm-readelf", "--hex-dump=.text.linear_relu_kernel")
        self.assertIn("0x00000100", code := output_of(*dump, cubin))
        self.assertEqual(code, output_of(*dump, BUNDLE / build["cubin"]))
        (kernel,) = build["kernels"]
        self.assertGreater(kernel["registers"], 16)
        self.assertGreaterEqual(kernel["shared_bytes"], 2 * 32 * 8 * 4)
        self.assertEqual(kernel["spill_bytes"], 0)

    def test_every_shipped_case_and_variant_compiles(self):
        pairs = [(case, {}) for case in cases.CASES if not case.name.startswith("graph")]
        seen = [{}]
        for case in cases.CASES:
            pairs += [(case, params) for params in case.variants if params not in seen]
            seen += case.variants
        for case, params in pairs:
            flags = (f"--set={key}={value}" for key, value in (case.params | params).items())
            ir = output_of(
                "graft-opt", "--config=cuda", "--stop-after=tile", *flags, stdin=case.payload
            )
            self.assertIn("gpu.launch", ir)

    def test_remaking_gives_the_same_bytes_and_a_failure_loses_nothing(self):
        self.assertEqual(self.make().returncode, 0)
        first = contents(self.folder / "out")
        self.assertEqual(self.make().returncode, 0)
        self.assert_fails(self.make("--max-mib=0.01"), "expected a bundle under 0.01 MiB")
        self.assertEqual(contents(self.folder / "out"), first)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"out", "table.py"})
        self.write("out/record.json", "{}")
        self.assert_fails(self.make(), "holds record.json")

    def test_bad_tables(self):
        scalar = "replace(CASES[0], payload=CASES[0].payload.replace('%arg0:', '%s: f32, %arg0:'))"
        for change, words in {
            "CASES = []": "to define CASES",
            "CASES *= 2": "a name of its own",
            "CASES = [replace(CASES[0], name='../x')]": "got '../x'",
            "CASES = [replace(CASES[0], flops=0)]": "flops or bytes_moved",
            "CASES = [matmul(8, 8, 8, variants=[{'tile': 1}])]": "8x8x8 --set=tile=1: graft-opt",
            f"CASES = [{scalar}]": "expected tensors of numbers",
            "CASES = [replace(dynamic_matmul(8, 8, 8, 'f32'), shapes=())]": "expected `shapes`",
        }.items():
            with self.subTest(change):
                result = self.make(table=f"{ONE_CASE}from dataclasses import replace\n{change}")
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, f"^gpu-bundle: error: .*{re.escape(words)}")
                self.assertFalse((self.folder / "out").exists())

    def test_instruction_mix(self):
        path = f"{os.environ['PATH']}:{SOURCE}/.deps/nvdisasm/bin"
        result = self.make(
            table=ONE_CASE.replace("8, 8, 8, v", "8, 8, 4096, v"), env={"PATH": path}
        )
        if "no nvdisasm" in result.stdout:
            self.skipTest("there is no nvdisasm")
        report = output_of(sys.executable, self.folder / "out/run.py", "--report")
        row = dict(zip(*map(str.split, report.splitlines()[-2:]), strict=False))
        self.assertGreater(int(row["FFMA"]), int(row["LDS"]))
        self.assertGreater(int(row["LDS"]), 0)
        self.assertEqual(row["HMMA"], "0")

    def test_no_ptxas(self):
        self.assert_fails(self.make(env={"GRAFT_CUDA_ROOT": self.folder}), "found no ptxas")


class Cases(FolderTest):
    """The payloads mean what they are compared with."""

    def test_recordings_on_the_simulator(self):
        for case in (recorded.math_functions(64), recorded.shared_memory()):
            flags = []
            for i, array in enumerate(case.arguments):
                np.save(self.folder / f"in{i}.npy", array)
                flags.append(f"--input=in{i}.npy")
            flags += [f"--output=out{i}.npy" for i in range(len(case.results))]
            output_of(
                "graft-run",
                "-",
                "--config=cuda",
                "--device=sim",
                *flags,
                stdin=case.payload,
                cwd=self.folder,
            )
            for i, (wanted, bound) in enumerate(zip(case.results, case.bounds, strict=True)):
                got = np.load(self.folder / f"out{i}.npy")
                with np.errstate(invalid="ignore"):
                    self.assertTrue(np.all((got == wanted) | (abs(got - wanted) <= bound)), i)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "there is no PyTorch")
    def test_expressions_with_pytorch_on_the_cpu(self):
        sys.path.append(str(PACKAGE))
        graft, torch, problem = map(importlib.import_module, ("graft", "torch", "runner.problem"))
        for case in (
            cases.matmul(24, 16, 8, "bf16", 2, layout="tt"),
            cases.matmul(24, 16, 8, "i8", layout="nt"),
            cases.linear_relu(24, 16, 8, element="f16"),
            cases.convolution(2, 5, 4, 8, "f16"),
            cases.attention(2, 50, 16, "bf16"),
            cases.encoder_layer(2, 12, 2, 16, "f16"),
            cases.gelu(8, 8),
        ):
            function, inputs = graft.compile(case.payload, cache=False), []
            for i, parameter in enumerate(function.arguments):
                deviation = case.deviations[i] if case.deviations else 1 if case.tolerance else 30
                dtype = getattr(torch, parameter.element.names[0])
                inputs.append((deviation * torch.randn(parameter.shape)).to(dtype))
            expected = problem.bind_expression(case.reference, [x.double() for x in inputs])()
            peer = problem.bind_expression(case.baselines[-1], inputs)()
            self.assertIsNone(problem.compare(peer, expected, 10 * case.tolerance), case.name)
            ours = torch.from_numpy(function(*inputs))
            self.assertIsNone(problem.compare(ours, expected, case.tolerance), case.name)


class Sass(unittest.TestCase):
    def test_resources(self):
        log = """ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 128 registers, used 1 barriers, 16640 bytes smem
"""
        self.assertEqual(sass.read_resources(log), {"k": {"registers": 128, "spill_bytes": 16}})

    def test_the_hottest_loop_is_an_inner_one_with_the_most_arithmetic(self):
        code = """.text.k:|.L_x_0:|FFMA R0|FFMA R0|.L_x_1:|LDG.E R0|STS|NOP|NOP|NOP|NOP|NOP
|@P0 BRA `(.L_x_1)|.L_x_2:|LDSM.16.M88.4 R0|@!P1 LDS.128 R0|@P1 BRA `(.L_x_3)|FFMA.FTZ R0|.L_x_3:
|@P0 BRA `(.L_x_2)|BAR.SYNC|@P0 BRA `(.L_x_0)|.text.flat:|FFMA R0|EXIT|.L_x_4:|BRA `(.L_x_4)"""
        lines = map(str.strip, code.split("|"))
        listing = "\n".join(s if s.endswith(":") else f"   /*00a0*/   {s} ;" for s in lines)
        mix = dict.fromkeys(sass.COUNTED, 0) | {"FFMA": 1, "LDS": 1, "LDSM": 1, "other": 2}
        self.assertEqual(sass.read_hottest_loops(listing), {"k": mix})


class Script(FolderTest):
    def run_script(self, *flags, bundle=None, **settings):
        bundle = bundle or BUNDLE
        return run(
            *(sys.executable, bundle / "run.py", "--warmup=1", "--repeats=3"),
            *(f"--json={self.folder}/record.json", *flags),
            cwd=self.folder,
            env=on_stand_ins(bundle, "kernels/*/*.json", **settings),
        )

    def variants(self, case=0):
        return json.loads((self.folder / "record.json").read_text())["cases"][case]["variants"]

    def assert_refuses(self, result, words):
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertRegex(result.stderr, f"\\Arun.py: error: .*{re.escape(words)}.*\n\\Z")

    def test_right_numbers(self):
        result = self.run_script(chip=90)
        self.assertEqual((result.returncode, result.stderr), (0, ""), result.stdout)
        self.assertIn("10 of 10 variants are right.\n13 of 13 further runs", result.stdout)
        self.assertIn("beside torch._addmm_activation(c, a, b)", result.stdout)
        self.assertIn("defaults, as a graph: ok\n", result.stdout)
        self.assertIn("\nrecorded: ok\n", result.stdout)
        self.assertEqual(self.variants(4)[0]["binary"], "kernels/dynamic/0-sm_90.so")
        self.assertRegex(result.stdout, r"\* +ok +0\.064 +0 +0 +0\.50 +\d+ +\d+ +0  tile_m=32")
        best = "--set=tile_m=32 --set=tile_n=32 --set=tile_k=8 --set=thread_m=4 --set=thread_n=4"
        self.assertIn(f"best: {best}\n", result.stdout)
        self.assertIn("matmul_f16_9x7x5, beside torch.matmul(a, b)", result.stdout)
        self.assertRegex(result.stdout, r"GB/s .*\n +\* +ok +0\.032 +2 +2 +1\.00")
        self.assertEqual([round(v["ms"], 6) for v in self.variants()], [0.256, 0.064, 0.128])
        self.assertEqual(self.variants()[0]["binary"], f"kernels/{LINEAR}/0-sm_90.cubin")

    def test_a_defect_is_named_and_spares_the_other_variants(self):
        for defect, status, words in (
            ("errs", "wrong", "result 0 differs in 1 of 960 elements; element 5 is"),
            ("skips", "wrong", "element 959 is nan"),
            ("overruns", "wrong", "wrote outside result 0"),
            ("scribbles", "wrong", "wrote to argument 0"),
            ("races", "wrong", "when run again, result 0 differs"),
            ("faults", "failed", "an illegal memory access"),
            ("crashes", "failed", "ended with status -9"),
        ):
            with self.subTest(defect):
                result = self.run_script("--cases=linear*", defects={256: defect})
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertEqual([v["status"] for v in self.variants()], [status, "ok", "ok"])
                self.assertIn(words, result.stdout)

    def test_a_wrong_variant_is_never_the_best(self):
        result = self.run_script("--cases=linear*", defects={64: "errs"})
        self.assertRegex(result.stdout, "best: .*thread_m=2 --set=thread_n=4\n")

    def test_libraries_and_recordings_are_checked(self):
        for name, words in (("dynamic", "element 5 is"), ("recorded", "expected 174.001")):
            result = self.run_script(f"--cases={name}", defects={16: "errs", 1: "errs"})
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stdout, f"result 0 differs in 1 of .*{words}")

    def test_nothing_is_timed_before_all_is_checked(self):
        self.run_script("--cases=linear*", "--repeats=1", "--warmup=0")
        blocks = [launch["block"][0] for launch in DRIVER.calls("cuLaunchKernel")]
        self.assertEqual(blocks, [256] * 4 + [64, 128] + [256, 64, 128])
        result = self.run_script("--cases=linear*", "--minutes=0.0001")
        self.assertEqual([result.returncode, self.variants()[0]["status"]], [1, "skipped"])
        self.assertIn("not run within --minutes", result.stdout)

    def test_libraries_that_do_not_load_spare_the_cubins(self):
        bundle = shutil.copytree(BUNDLE, self.folder / "bundle")
        (bundle / "kernels/chain/0-sm_80.so").write_text("")
        result = self.run_script("--cases=chain", bundle=bundle)
        self.assertEqual([result.returncode, self.variants()[0]["status"]], [1, "ok"])
        self.assertIn("as a library: skipped: cannot load", result.stdout)

    def test_a_manifest_with_only_the_first_keys_runs(self):
        bundle = shutil.copytree(BUNDLE, self.folder / "bundle")
        shutil.rmtree(bundle / "graft")
        case = json.loads((bundle / "manifest.json").read_text())["cases"][3]
        del case["flags"], case["shapes"], case["deviations"]
        for build in case["variants"][0]["builds"]:
            del build["library"]
        (bundle / "manifest.json").write_text(json.dumps({"version": 1, "cases": [case]}))
        self.assertEqual(self.run_script(bundle=bundle).returncode, 0)

    def test_the_fastest_params(self):
        def case(*rows):
            variants = [
                {"flags": [f"--set={word}" for word in words.split()]}
                | ({"status": "ok", "ms": ms} if ms else {"status": "wrong"})
                for words, ms in rows
            ]
            return {"variants": variants, "checks": []}

        hopper = [("chip=sm_90a", 5), ("chip=sm_90a unroll=2", 4), ("chip=sm_90a unroll=4", 6)]
        table = [
            case(
                ("", 10), ("tile_m=32", 5), ("tile_m=64", 8), ("tile_m=16", 1), ("threads=1", 9.9)
            ),
            case(("", 10), ("tile_m=32", 18), ("tile_m=64", 8), ("tile_m=16", None), *hopper),
        ]
        self.assertEqual(choose_params(table), {"chip": "sm_90a", "unroll": "2", "tile_m": "64"})
        table.append(case(("chip=sm_90a", None)))
        self.assertEqual(choose_params(table), {"tile_m": "64"})
        record = {"gpu": {"name": 'A "GPU": 1', "capability": 86}, "cases": table}
        config = self.write("fastest.yaml", format_config(record))
        printed = output_of("graft-opt", f"--config={config}", "--print-config")
        self.assertRegex(printed, "(?s)sm_86.*tile_m: .{,12}64")

    def test_a_hang(self):
        result = self.run_script("--cases=chain", "--timeout=0.2", defects={16: "hangs"})
        self.assertEqual(result.returncode, 1)
        self.assertIn("no answer in 0.2 seconds", result.stdout)

    def test_ptx_serves_when_the_cubin_is_refused(self):
        bundle = shutil.copytree(BUNDLE, self.folder / "bundle")
        (bundle / "kernels/chain/0-sm_80.cubin").write_text("no cubin")
        result = self.run_script("--cases=chain", bundle=bundle)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("(PTX)", result.stdout)
        self.assertIn("0-sm_80.cubin: cuModuleLoadData: CUDA_ERROR_INVALID_IMAGE", result.stdout)

    def test_choice_of_binaries(self):
        chips = ("sm_80", "sm_86", "sm_90a", "sm_100f")
        builds = [{"chip": chip, "cubin": chip, "ptx": f"{chip}.ptx"} for chip in chips]
        for capability, files in {
            75: "",
            80: "sm_80 sm_80.ptx",
            89: "sm_86 sm_80 sm_86.ptx sm_80.ptx",
            90: "sm_90a sm_90a.ptx sm_86.ptx sm_80.ptx",
            103: "sm_100f sm_100f.ptx sm_86.ptx sm_80.ptx",
            120: "sm_86.ptx sm_80.ptx",
        }.items():
            chosen = choose_binaries(builds, capability)
            self.assertEqual([file for _, file in chosen], files.split())

    def test_large_dynamic_shared_memory_is_asked_for(self):
        bundle = shutil.copytree(BUNDLE, self.folder / "bundle")
        path = bundle / "kernels/chain/0-sm_80.json"
        key = '"dynamic_shared_bytes": '
        path.write_text(path.read_text().replace(f"{key}0", f"{key}65536"))
        self.assertEqual(self.run_script("--cases=chain", bundle=bundle).returncode, 0)
        self.assertEqual(DRIVER.calls("cuLaunchKernel")[0]["shared"], 65536)

    def test_what_cannot_run_gets_one_line(self):
        self.assert_refuses(self.run_script(chip=0), "finds no NVIDIA GPU")
        self.assert_refuses(
            self.run_script(chip=75), "is sm_75, but the bundle is for sm_80, sm_90, sm_90a"
        )
        self.assert_refuses(self.run_script(fail=("cuInit", 0, 100)), "CUDA_ERROR_NO_DEVICE")
        self.assert_refuses(self.run_script("--cases=conv*"), f"the bundle has {LINEAR}")
        self.assert_refuses(self.run_script("--repeats=0"), "to be positive")
        self.assert_refuses(self.run_script(f"--json={self.folder}/no/a.json"), "cannot write")
        self.assert_refuses(run(sys.executable, "-ES", BUNDLE / "run.py"), "cannot import PyTorch")
        shutil.copytree(BUNDLE / "runner", self.folder / "runner")
        alone = shutil.copy(BUNDLE / "run.py", self.folder)
        self.assert_refuses(run(sys.executable, alone), "cannot read")
        self.write("manifest.json", '{"version": 2}')
        self.assert_refuses(run(sys.executable, alone), "to have version 1, got 2")

    def test_the_report_needs_only_python(self):
        report = output_of(sys.executable, "-ES", BUNDLE / "run.py", "--report")
        self.assertEqual(len(re.findall(r"sm_90 +linear_relu_kernel +\d+ +\d+ +0 ", report)), 3)


class Examples(FolderTest):
    def run_example(self, name, kind, file, defects=None):
        for emit, output in {"cubin": "layer.cubin", kind: file}.items():
            output_of(
                *("graft-opt", EXAMPLE, "--config=cuda", f"--emit={emit}"),
                *("-o", self.folder / output),
            )
        environment = on_stand_ins(self.folder, "layer.json", defects)
        environment["PYTHONPATH"] += f":{PACKAGE}"
        return run(
            sys.executable, SOURCE / "examples" / name, file, env=environment, cwd=self.folder
        )

    def test_pytorch(self):
        result = self.run_example("pytorch/call_on_tensors.py", "shared", "layer.so")
        self.assertEqual(result.returncode, 0, result.stderr)
        streams = [launch["stream"] for launch in DRIVER.calls("cuLaunchKernel")]
        self.assertEqual(streams, [0x7F12_3456_7890, 0xCA9])

    def test_cupy(self):
        example = ("cupy/launch_cubin.py", "cubin", "layer.cubin")
        result = self.run_example(*example)
        self.assertEqual(result.returncode, 0, result.stderr)
        (launch,) = DRIVER.calls("cuLaunchKernel")
        result = self.run_example(*example, defects={math.prod(launch["block"]): "errs"})
        self.assertEqual(result.returncode, 1)
        self.assertIn("difference from NumPy is 0.01", result.stdout)


if __name__ == "__main__":
    if not has_ptxas():
        print("skipped: there is no ptxas")
        sys.exit(SKIPPED)
    unittest.main()
