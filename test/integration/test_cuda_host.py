"""The host's half of the cuda config, against a stand-in for the driver."""

import base64
import ctypes.util
import json
import operator
import os
import struct
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from cuda_driver import StandIn
from harness import EXAMPLE, FolderTest, has_ptxas, output_of, run

INPUTS = Path(__file__).with_name("Inputs")
CHAIN = INPUTS / "launches.mlir"
POINTER, EXTENTS, MEMORY, ASSERTION, NO_DRIVER, DEVICE = range(1, 7)
IN, OUT, STREAM = 0x1000, 0x2000, 0x77
FUNCTIONS = {
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}


def chain(rows=100, source=IN, out_rows=None):
    return ["chain", source, rows, 1.5, OUT, rows if out_rows is None else out_rows, STREAM]


def launch(body, grid="%c1, %gy = %c1", more=""):
    return f"""
      %c1 = arith.constant 1 : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = {grid}, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {more} {{
        {body}
        gpu.terminator
      }}"""


class HostTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.driver = StandIn(cls.shared)
        cls.chain = cls.shared / "chain.so"
        output_of("graft-opt", CHAIN, "--config=cuda", "--emit=shared", "-o", cls.chain)

    def compile(self, payload, name="k.so", env=None):
        kind = {".so": "shared", ".o": "object", ".ptx": "ptx"}[Path(name).suffix]
        path = self.folder / name
        output_of(
            "graft-opt", "--config=cuda", f"--emit={kind}", "-o", path, stdin=payload, env=env
        )
        return path

    def call(self, *steps, library=None, threads=1, **settings):
        library = library or self.chain
        request = {"library": str(library), "steps": steps, "threads": threads}
        env = self.driver.environment(library.with_suffix(".json"), **settings)
        script = INPUTS / "call_cuda.py"
        return json.loads(output_of(sys.executable, script, stdin=json.dumps(request), env=env))

    def launches(self):
        return self.driver.calls("cuLaunchKernel")


class Library(HostTest):
    def test_launches_are_those_of_the_description(self):
        self.assertEqual(self.call(chain()), [0])
        description = json.loads(self.chain.with_suffix(".json").read_text())
        (function,) = description["functions"]
        (scratch,) = self.driver.calls("cuMemAllocFromPoolAsync")
        (table,) = self.driver.calls("cuMemAlloc_v2")
        # Three temporaries of 1,200 bytes, of which two are live at once.
        self.assertEqual([t["storage"] for t in function["temporaries"]], [0, 1, 0])
        self.assertEqual((scratch["size"], scratch["stream"]), (2 * 1280, STREAM))
        values = {
            "argument": [IN, struct.unpack("I", struct.pack("f", 1.5))[0], OUT],
            "temporary": [scratch["pointer"] + offset for offset in (0, 1280, 0)],
            "constant": [table["pointer"]],
        }

        def size(text):
            return eval(str(text), FUNCTIONS | {"arg0_dim0": 100, "arg2_dim0": 100})

        for kernel, call in zip(description["kernels"], self.launches(), strict=True):
            arguments = [
                size(a["value"]) if a["kind"] == "computed" else values[a["kind"]][a["index"]]
                for a in kernel["arguments"]
            ]
            self.assertEqual(call["arguments"], arguments)
            self.assertEqual(call["grid"], list(map(size, kernel["grid"])))
            self.assertEqual((call["kernel"], call["stream"]), (kernel["name"], STREAM))
        self.assertEqual([call["grid"][0] for call in self.launches()], [10, 2, 2, 2])
        self.assertTrue(all(size(r["condition"]) for r in function["requirements"]))
        self.assertEqual(self.driver.live_sizes(), [16])

    def test_bad_arguments_never_reach_the_driver(self):
        steps = [chain(source=IN + 8), chain(source=0), chain(-1), chain(2**62), chain(2**40)]
        self.assertEqual(self.call(*steps), [POINTER] * 2 + [EXTENTS] * 3)
        self.assertEqual(self.driver.calls(), [])
        self.assertEqual(self.call(chain(out_rows=99)), [EXTENTS])

    def test_empty_buffers_launch_nothing(self):
        self.assertEqual(self.call(chain(0, source=0)), [0])
        self.assertEqual(self.launches() + self.driver.calls("cuMemAllocFromPoolAsync"), [])

    def test_each_context_is_loaded_once(self):
        self.assertEqual(self.call(chain(), chain(), "new context", chain(), chain()), [0] * 5)
        contexts = [call["context"] for call in self.driver.calls("cuModuleLoadData")]
        self.assertEqual(len(set(contexts)), 2)
        self.assertEqual([c["context"] for c in self.launches()], sorted(contexts * 8))
        self.assertEqual([c["context"] for c in self.driver.calls("cuCtxPopCurrent_v2")], [0, 0])

    def test_threads(self):
        self.assertEqual(self.call(*[chain()] * 64, threads=8), [0] * 64)
        self.assertEqual(len(self.driver.calls("cuModuleLoadData")), 1)
        self.assertEqual((len(self.launches()), self.driver.live_sizes()), (256, [16]))

    def test_every_failure_is_returned_and_leaks_nothing(self):
        self.call(chain())
        for position, call in enumerate(self.driver.calls(), 1):
            with self.subTest(call["name"]):
                self.assertEqual(
                    self.call(chain(), chain(), fail=("*", position, 700)), [DEVICE, 0]
                )
                unfreed = [2560] if call["name"] == "cuMemFreeAsync" else []
                self.assertEqual(self.driver.live_sizes(), [16, *unfreed])
                loads = [c for c in self.driver.calls("cuModuleLoadData") if not c["result"]]
                self.assertEqual(len(loads) - len(self.driver.calls("cuModuleUnload")), 1)
                pools = [c for c in self.driver.calls("cuMemPoolCreate") if not c["result"]]
                self.assertEqual(len(pools) - len(self.driver.calls("cuMemPoolDestroy")), 1)

    def test_statuses(self):
        self.assertEqual(self.call(chain(), fail=("cuMemAllocFromPoolAsync", 0, 2)), [MEMORY])
        self.assertEqual(self.call(chain(), fail=("cuInit", 0, 100)), [NO_DRIVER])
        self.assertEqual(self.call(chain(), chip=75), [DEVICE])

    def test_one_pool_keeps_the_temporaries_of_every_context(self):
        self.assertEqual(self.call(chain(), "new context", chain()), [0] * 3)
        self.assertEqual(len(self.driver.calls("cuMemPoolCreate")), 1)
        allocations = self.driver.calls("cuMemAllocFromPoolAsync")
        self.assertEqual([call["release_threshold"] for call in allocations], [2**64 - 1] * 2)

    def test_device_without_a_pool(self):
        self.assertEqual(self.call(chain(), fail=("cuMemPoolCreate", 0, 801)), [0])
        names = [call["name"] for call in self.driver.calls()]
        self.assertEqual(names[-3:-1], ["cuStreamSynchronize", "cuMemFree_v2"])
        self.assertEqual(self.driver.live_sizes(), [16])

    def test_ptx_is_the_fallback(self):
        self.assertEqual(self.call(chain(), chip=90), [0])
        images = [call["image"] for call in self.driver.calls("cuModuleLoadData")]
        self.assertEqual(images, ["cubin"] * has_ptxas() + ["ptx"])
        library = self.compile(CHAIN.read_text(), env={"GRAFT_CUDA_ROOT": self.folder})
        self.assertEqual(self.call(chain(), library=library), [0])
        self.assertEqual([c["image"] for c in self.driver.calls("cuModuleLoadData")], ["ptx"])

    def test_much_shared_memory_and_the_limit_of_a_grid(self):
        kernel = launch(
            "memref.store %n, %out[] : memref<index>",
            grid="%c1, %gy = %n",
            more="dynamic_shared_memory_size %bytes",
        )
        library = self.compile(f"""func.func @f(%n: index, %out: memref<index>) {{
          %bytes = arith.constant 65536 : i32 {kernel} return }}""")
        steps = [["f", n, OUT, 0] for n in (65535, 65536, -1)]
        self.assertEqual(self.call(*steps, library=library), [0, EXTENTS, 0])
        self.assertEqual([(c["grid"][1], c["shared"]) for c in self.launches()], [(65535, 65536)])

    def test_integers_on_the_host(self):
        def divide(a, b):
            return int(a / b)

        def unsigned(function):
            return lambda a, b: function(a % 256, b % 256)

        binary = {
            **{"addi": operator.add, "subi": operator.sub, "muli": operator.mul},
            **{"divsi": divide, "remsi": lambda a, b: a - b * divide(a, b)},
            **{"floordivsi": operator.floordiv, "ceildivsi": FUNCTIONS["ceildiv"]},
            **{"divui": unsigned(operator.floordiv), "remui": unsigned(operator.mod)},
            **{"minsi": min, "maxsi": max, "minui": unsigned(min), "maxui": unsigned(max)},
        }
        cases = {name: (f"%r = arith.{name} %a, %b : i8", f) for name, f in binary.items()}
        for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
            compare = getattr(operator, name[-2:])
            text = f"%c = arith.cmpi {name}, %a, %b : i8 %r = arith.extui %c : i1 to i8"
            cases[name] = text, unsigned(compare) if name[0] == "u" else compare
        library = self.compile(
            "".join(
                f"""func.func @f_{name}(%a: i8, %b: i8, %wanted: i8) {{ {text}
                  %ok = arith.cmpi eq, %r, %wanted : i8 cf.assert %ok, "wrong" return }}\n"""
                for name, (text, _) in cases.items()
            )
        )
        numbers = (-128, -7, -2, 2, 7, 100)
        steps = [
            [f"f_{name}", a, b, (function(a, b) + error + 128) % 256 - 128, 0]
            for name, (_, function) in cases.items()
            for a in numbers
            for b in numbers
            for error in (0, 1)
        ]
        statuses = self.call(*steps, library=library)
        for position, (step, status) in enumerate(zip(steps, statuses, strict=True)):
            self.assertEqual(status, ASSERTION * (position % 2), step)

    def test_two_objects_in_one_program(self):
        objects = [self.compile(CHAIN.read_text(), "a.o"), self.compile(EXAMPLE.read_text(), "b.o")]
        self.assertEqual(
            self.compile(CHAIN.read_text(), "c.o").read_bytes(), objects[0].read_bytes()
        )
        main = """
          #include "a.h"
          #include "b.h"
          int main(void) {
            static _Alignas(16) float x[4];
            return chain(x, 1, 2, x, 1, 0) * 10 + linear_relu(x, x, x, x, 0);
          }"""
        program = self.folder / "main"
        output_of("clang", self.write("main.c", main), *objects, "-o", program)
        env = self.driver.environment(*(path.with_suffix(".json") for path in objects))
        self.assertEqual(run(program, env=env).returncode, 0)
        self.assertEqual(len(self.launches()), 5)
        env |= {"STAND_IN_FAIL": "cuLaunchKernel 1 700", "GRAFT_CUDA_VERBOSE": 1}
        self.assertIn("cuLaunchKernel failed with CUDA_ERROR_ILLEGAL", run(program, env=env).stderr)
        if not ctypes.util.find_library("cuda"):
            self.assertEqual(run(program).returncode, NO_DRIVER * 11)

    def test_constants(self):
        kinds = {
            "splat": ("1024x1024xf32", "dense<2.0>", struct.pack("f", 2) * 2**20),
            "bits": ("3xi1", "dense<[true, false, true]>", b"\1\0\1"),
            "odd": ("2xi24", "dense<[1, 2]>", struct.pack("2i", 1, 2)),
            "blob": ("2xi16", "dense_resource<blob>", b"\1\2\3\4"),
        }
        payload = '{-# dialect_resources: {builtin: {blob: "0x0200000001020304"}} #-}'
        for name, (shape, data, _) in kinds.items():
            buffer = f"memref<{shape}>"
            payload += f'\nmemref.global "private" constant @{name} : {buffer} = {data}'
            for suffix in "ab":
                payload += f"""
                  func.func @{name}_{suffix}(%out: {buffer}) {{
                    %data = memref.get_global @{name} : {buffer}
                    memref.copy %data, %out : {buffer} to {buffer} return }}"""
        library = self.compile(payload)
        self.assertLess(library.stat().st_size, 2**20)
        functions = json.loads(library.with_suffix(".json").read_text())["functions"]
        expected = [data for *_, data in kinds.values()]
        found = [base64.b64decode(f["constants"][0]["base64"]) for f in functions[::2]]
        self.assertTrue(found == expected)
        self.assertEqual(self.call(["splat_a", OUT, 0], library=library), [0])
        self.assertEqual(self.driver.live_sizes(), sorted(map(len, expected)))

    def test_runtime_agrees_with_the_toolkit(self):
        include = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
        if not (include / "cuda.h").exists():
            self.skipTest("there is no cuda.h")
        output_of(
            *("clang++", "-std=c++20", "-fsyntax-only", f"-I{include}"),
            *(f"-I{EXAMPLE.parents[2] / 'plugins/targets/cuda'}", INPUTS / "cuda_abi.cpp"),
        )


class Numbers(FolderTest):
    """What the host's work computes once it is in kernels, on the simulator."""

    def check(self, payload, inputs, expected):
        flags = []
        for position, array in enumerate(inputs):
            np.save(self.folder / f"in{position}.npy", array)
            flags.append(f"--input={self.folder}/in{position}.npy")
        outputs = [self.folder / f"out{position}.npy" for position in range(len(expected))]
        flags += [f"--output={path}" for path in outputs]
        path = self.write("payload.mlir", payload)
        output_of("graft-run", path, "--config=cuda", "--device=sim", "--check", *flags)
        for path, array in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(np.load(path), array)

    def test_views_and_dynamic_results(self):
        payload = """
          func.func @f(%a: tensor<?x6xi1>) -> (tensor<?x3xi1>, tensor<?xi1>) {
            %c0 = arith.constant 0 : index
            %n = tensor.dim %a, %c0 : tensor<?x6xi1>
            %odd = tensor.extract_slice %a[0, 1] [%n, 3] [1, 2] : tensor<?x6xi1> to tensor<?x3xi1>
            %flat = tensor.collapse_shape %a [[0, 1]] : tensor<?x6xi1> into tensor<?xi1>
            return %odd, %flat : tensor<?x3xi1>, tensor<?xi1> }"""
        bits = np.arange(600).reshape(100, 6) % 7 < 3
        self.check(payload, [bits], [bits[:, 1::2], bits.ravel()])

    def test_a_load_sees_the_value_of_its_time(self):
        payload = """
          func.func @f(%a: memref<1xf32, strided<[?], offset: ?>>, %x: f32) -> (f32, f32) {
            %c0 = arith.constant 0 : index
            %old = memref.load %a[%c0] : memref<1xf32, strided<[?], offset: ?>>
            %sum = arith.addf %old, %x : f32
            memref.store %sum, %a[%c0] : memref<1xf32, strided<[?], offset: ?>>
            %new = memref.load %a[%c0] : memref<1xf32, strided<[?], offset: ?>>
            return %old, %new : f32, f32 }"""
        self.check(payload, [np.float32([2]), np.float32(3)], [2, 5])


class Device(HostTest):
    def graft_run(self, *flags, **settings):
        env = self.driver.environment(self.chain.with_suffix(".json"), **settings)
        return run("graft-run", CHAIN, "--config=cuda", "--device=cuda", *flags, env=env)

    def test_copies_and_timing(self):
        result = self.graft_run("--bench")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"\b4(\.0*)? ms")
        # Two arguments and the table go there, and the arguments come back.
        self.assertEqual(len(self.driver.calls("cuMemcpyHtoD_v2")), 3)
        self.assertEqual(len(self.driver.calls("cuMemcpyDtoH_v2")), 2)
        self.assertEqual(self.driver.live_sizes(), [16])

    def test_failures_are_named(self):
        for name in ("cuMemAlloc_v2", "cuLaunchKernel", "cuEventSynchronize", "cuMemcpyDtoH_v2"):
            message = f"{name.removesuffix('_v2')} failed with CUDA_ERROR_ILLEGAL_ADDRESS"
            self.assert_fails(self.graft_run(fail=(name, 1, 700)), message)
            self.assertIn(self.driver.live_sizes(), ([], [16]))

    def test_older_gpu(self):
        self.assert_fails(self.graft_run(chip=75), "for sm_80", "--set=chip=sm_75")

    def test_no_gpu(self):
        self.assert_fails(self.graft_run(fail=("cuInit", 1, 100)), "NO_DEVICE", "--device=sim")
        if not ctypes.util.find_library("cuda"):
            result = run("graft-run", CHAIN, "--config=cuda", "--device=cuda")
            self.assert_fails(result, "libcuda.so.1", "--device=sim")


if __name__ == "__main__":
    unittest.main()
