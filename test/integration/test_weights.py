"""Weights come from safetensors files, and reach each kind of output as bytes."""

import base64
import ctypes
import json
import os
import shutil
import subprocess
import sys
import unittest

import numpy as np
from cuda_driver import StandIn
from harness import BUILD, FolderTest, output_of, run
from safetensors_files import encode, pack, read

NO_WEIGHTS = 8
RANDOM = np.random.default_rng(0)
# The first is no multiple of 64 bytes long, and the last is too small to be a weight.
WEIGHTS = {
    "w": RANDOM.normal(size=(3, 5, 1, 19)).astype("f4"),
    "layer.1": RANDOM.integers(0, 200, (3, 5, 1, 19, 4)).astype("u1"),
    "small": RANDOM.normal(size=19).astype("f4"),
}
MASK = RANDOM.integers(0, 2, 1140).astype(bool)
X = RANDOM.normal(size=(3, 5, 1, 19)).astype("f4")
WANTED = [X * WEIGHTS["w"], WEIGHTS["layer.1"], WEIGHTS["small"], MASK]
PAYLOAD = f"""
!x = tensor<3x5x1x19xf32>
!bytes = tensor<3x5x1x19x4xi8>
func.func @f(%x: !x) -> (!x, !bytes, tensor<19xf32>, tensor<1140xi1>) {{
  %w = arith.constant dense_resource<w> : !x
  %bytes = arith.constant dense_resource<"layer.1"> : !bytes
  %small = arith.constant dense_resource<small> : tensor<19xf32>
  %mask = arith.constant dense<{json.dumps(MASK.tolist())}> : tensor<1140xi1>
  %y = arith.mulf %x, %w : !x
  return %y, %bytes, %small, %mask : !x, !bytes, tensor<19xf32>, tensor<1140xi1>
}}"""
SMALL = """func.func @f() -> tensor<4xf32> {
  %w = arith.constant dense_resource<w> : tensor<4xf32>
  return %w : tensor<4xf32>
}"""


class WeightsTest(FolderTest):
    def setUp(self):
        super().setUp()
        self.payload = self.write("f.mlir", PAYLOAD)
        self.weights = self.write("w.safetensors", encode(WEIGHTS))

    def compile(self, name, *flags):
        path = self.folder / name
        output_of("graft-opt", self.payload, f"--weights={self.weights}", *flags, "-o", path)
        return path

    def call(self, library):
        """Gives the status. After a success, it checks the results."""
        results = [np.empty_like(array) for array in WANTED]
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (X, *results)]
        status = ctypes.CDLL(library).f(*pointers)
        for ours, wanted in zip(results, WANTED, strict=True):
            self.assertTrue(status or np.array_equal(ours, wanted))
        return status

    def link(self, file):
        library = file.with_name(f"linked-{file.stem}.so")
        output_of("clang", "-shared", file, "-o", library)
        return library


class Outputs(WeightsTest):
    def test_in_a_library_and_an_object(self):
        library = self.compile("f.so", "--config=cpu")
        output_of("llvm-strip", library)
        self.assertEqual(self.call(library), 0)
        self.assertEqual(
            self.call(self.link(self.compile("f.o", "--config=cpu", "--emit=object"))), 0
        )

    def test_in_text(self):
        code = self.compile("f.ll", "--config=cpu", "--emit=llvm")
        self.assertIn("constant [1140 x i8] c", code.read_text())
        self.assertEqual(self.call(self.link(code)), 0)

    def test_in_state(self):
        text = """
          ml_program.global private mutable @sum(dense_resource<w> : !x) : !x
          func.func @f(%x: !x) -> !x {
            %old = ml_program.global_load @sum : !x
            %new = arith.addf %old, %x : !x
            ml_program.global_store @sum = %new : !x
            return %new : !x
          }""".replace("!x", "tensor<3x5x1x19xf32>")
        flags = ["--config=cpu", f"--weights={self.weights}", "--input=1", "--output=y.npy"]
        output_of("graft-run", "-", *flags, stdin=text, cwd=self.folder)
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), WEIGHTS["w"] + 1)

    def test_on_each_device_from_shards_that_are_not_aligned(self):
        np.save(self.folder / "x.npy", X)
        flags = ["--input=x.npy", *(f"--output={index}.npy" for index in range(4))]
        for index, (name, array) in enumerate(WEIGHTS.items()):
            shard = self.write(f"{index}.safetensors", encode({name: array}, 1 + 3 * index))
            flags.append(f"--weights={shard}")
        devices = [["--config=cpu", "--check"], ["--config=cuda", "--device=sim"]]
        if shutil.which("qemu-aarch64"):
            devices.append(["--config=cpu", "--set=triple=aarch64-linux-gnu", "--device=qemu"])
        for device in devices:
            output_of("graft-run", self.payload, *flags, *device, cwd=self.folder)
            for index, wanted in enumerate(WANTED):
                ours = np.load(self.folder / f"{index}.npy").view(wanted.dtype)
                np.testing.assert_array_equal(ours, wanted)

    def test_in_a_launch_description(self):
        code = self.compile("f.ptx", "--config=cuda", "--emit=ptx")
        description = json.loads(code.with_suffix(".json").read_text())
        self.assertEqual(description["version"], 1)
        self.assertCountEqual(
            [
                base64.b64decode(entry["base64"])
                for entry in description["functions"][0]["constants"]
            ],
            [array.tobytes() for array in (*WEIGHTS.values(), MASK)],
        )

    def test_a_cuda_library_uploads_them(self):
        driver = StandIn(self.folder)
        # The stand-in's memory is the host's.
        script = """if True:
          import ctypes, json, os, sys
          status = ctypes.CDLL(sys.argv[1]).f(*[ctypes.c_int64(4096 * n) for n in range(1, 7)])
          calls = map(json.loads, open(os.environ["STAND_IN_LOG"]))
          print(status, *(ctypes.string_at(c["pointer"], c["size"]).hex()
                          for c in calls if c["name"] == "cuMemAlloc_v2"))"""
        for flags in ([], ["--external-weights"]):
            library = self.compile("f.so", "--config=cuda", "--emit=shared", *flags)
            env = driver.environment(library.with_suffix(".json"))
            status, *found = output_of(sys.executable, "-c", script, library, env=env).split()
            self.assertEqual(status, "0")
            self.assertCountEqual(found, [x.tobytes().hex() for x in (*WEIGHTS.values(), MASK)])
            self.assertEqual(WEIGHTS["w"].tobytes() in library.read_bytes(), not flags)

    def test_depfile(self):
        self.compile("f.out", f"--depfile={self.folder}/f.d")
        self.assertIn(str(self.weights), (self.folder / "f.d").read_text())


class Beside(WeightsTest):
    def test_a_library_moves_with_its_file(self):
        library = self.compile("f.so", "--config=cpu", "--external-weights")
        self.assertNotIn(WEIGHTS["w"].tobytes(), library.read_bytes())
        file = self.folder / "f.weights.safetensors"
        contents = file.read_bytes()
        for name in ("w", "layer.1"):
            self.assertEqual(read(file)[name].tobytes(), WEIGHTS[name].tobytes())

        moved = self.write("else where/g.so", library.read_bytes())
        self.assertEqual(self.call(moved), NO_WEIGHTS)
        for wrong in (contents[:-1], contents.replace(b'"w"', b'"v"')):
            self.write(f"else where/{file.name}", wrong)
            self.assertEqual(self.call(moved), NO_WEIGHTS)
        self.write(f"else where/{file.name}", contents)
        self.assertEqual(self.call(moved), 0)

    def test_a_library_of_cmake_finds_its_file(self):
        project = """cmake_minimum_required(VERSION 3.25)
        project(App C)
        find_package(Graft REQUIRED COMPONENTS Kernels)
        graft_add_kernel(f PAYLOAD f.mlir CONFIG cpu EMIT shared
                         OPTIONS --weights=${PROJECT_SOURCE_DIR}/w.safetensors --external-weights)
        install(FILES $<TARGET_PROPERTY:f,GRAFT_WEIGHTS> DESTINATION lib)
        install(TARGETS f LIBRARY DESTINATION lib PUBLIC_HEADER DESTINATION include)"""
        self.write("CMakeLists.txt", project)
        build, prefix = self.folder / "build", self.folder / "prefix"
        output_of("cmake", "-S", self.folder, "-B", build, f"-DCMAKE_PREFIX_PATH={BUILD}")
        output_of("cmake", "--build", build)
        output_of("cmake", "--install", build, "--prefix", prefix)
        self.assertEqual(self.call(build / "libf.so"), 0)
        shutil.rmtree(build)
        self.assertEqual(self.call(prefix / "lib/libf.so"), 0)

    def test_versions_and_links_keep_their_own_files(self):
        (self.folder / "real").mkdir()
        (self.folder / "f.so").symlink_to(self.write("real/f.so.3", ""))
        for name in ("f.so.1", "f.so.2", "f.so"):
            self.assertEqual(self.call(self.compile(name, "--config=cpu", "--external-weights")), 0)
        found = {str(path.relative_to(self.folder)) for path in self.folder.rglob("*.weights.*")}
        self.assertEqual(
            found, {f"{x}.weights.safetensors" for x in ("f.so.1", "f.so.2", "real/f.so.3")}
        )

    def test_a_program_is_told_where(self):
        code = self.compile("f.o", "--config=cpu", "--emit=object", "--external-weights")
        main = self.write(
            "bin/main.c",
            """#include "../f.h"
            float x[285], y[285], small[19]; int8_t bytes[1140]; bool mask[1140];
            int main() { return f(x, y, bytes, small, mask); }""",
        )
        output_of("clang", main, code, "-o", main.with_suffix(""))
        result = run(main.with_suffix(""), env={"GRAFT_WEIGHTS_VERBOSE": 1})
        self.assertEqual(result.returncode, NO_WEIGHTS)
        self.assertIn(f"'{main.parent}/f.weights.safetensors' cannot be opened", result.stderr)
        output_of(main.with_suffix(""), env={"GRAFT_WEIGHTS_DIR": self.folder})

    def test_a_launch_description_names_tensors(self):
        code = self.compile("f.spv", "--config=vulkan", "--external-weights")
        description = json.loads(code.with_suffix(".json").read_text())
        self.assertEqual(description["version"], 2)
        tensors = read(self.folder / description["weights"])
        constants = description["functions"][0]["constants"]
        self.assertCountEqual(
            [tensors[entry["tensor"]].tobytes() for entry in constants if "base64" not in entry],
            [array.tobytes() for array in (WEIGHTS["w"], WEIGHTS["layer.1"], MASK)],
        )

    def test_refusals(self):
        flags = ["graft-opt", self.payload, "--config=cpu", "--external-weights"]
        self.assert_fails(run(*flags), "a file that -o names")
        source = self.weights.rename(self.folder / "f.weights.safetensors")
        result = run(*flags, f"--weights={source}", "-o", self.folder / "f.so")
        self.assert_fails(result, "would overwrite")

    def test_past_2_gib_in_little_memory(self):
        """The file is sparse, and the output is not kept."""
        size = 2**31 + 4096
        header = {
            "w": {"dtype": "I8", "shape": [size], "data_offsets": [0, size]},
            "v": {"dtype": "I8", "shape": [4096], "data_offsets": [size, size + 4096]},
        }
        with self.write("big.safetensors", pack(header, b"", 64)).open("r+b") as file:
            file.seek(size - 1, os.SEEK_END)
            file.write(b"\5" + b"\7" * 4096)
        text = f"""func.func @f(%i: index, %j: index) -> (i8, i8) {{
          %w = arith.constant dense_resource<w> : tensor<{size}xi8>
          %v = arith.constant dense_resource<v> : tensor<4096xi8>
          %a = tensor.extract %w[%i] : tensor<{size}xi8>
          %b = tensor.extract %v[%j] : tensor<4096xi8>
          return %a, %b : i8, i8
        }}"""
        flags = [self.write("big.mlir", text), "--config=cpu", f"--weights={file.name}"]
        printed = output_of("graft-run", *flags, f"--input={size - 1}", "--input=4095")
        self.assertRegex(printed, r"\[5\]\n.*\[7\]")
        process = subprocess.Popen(["graft-opt", *flags, "--emit=object", "-o", os.devnull])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 400 << 10)


class Missing(FolderTest):
    def test_the_error_names_the_flag(self):
        for command in (["graft-opt", "-o", os.devnull], ["graft-run", "-"]):
            result = run(*command, "--config=cpu", stdin=SMALL)
            self.assert_fails(result, "<stdin>:2:", "'w' has no data", "--weights=FILE")
        self.assertIn("dense_resource<w>", output_of("graft-opt", stdin=SMALL))

    def test_only_what_the_entry_reaches_needs_data(self):
        text = SMALL + SMALL.replace("@f", "@g").replace("<w>", "<other>")
        flags = ["--config=cpu", f"--weights={self.write('w', encode({'w': np.ones(4, 'f4')}))}"]
        for command in (["graft-opt", "-o", self.folder / "f.so"], ["graft-run", "-", "--check"]):
            output_of(*command, *flags, "--entry=f", stdin=text)
            self.assert_fails(run(*command, *flags, "--entry=g", stdin=text), "'other'")

    def test_too_many_random_numbers(self):
        result = run(
            "graft-opt", "--weights=random", stdin=SMALL.replace("<4x", f"<{2**40}x{2**40}x")
        )
        self.assert_fails(result, "<stdin>:2:", "more than 16 GiB")

    def test_too_few_bytes(self):
        text = SMALL + '{-# dialect_resources: {builtin: {w: "0x0400000000000000"}} #-}'
        result = run("graft-run", "-", "--config=cpu", stdin=text)
        self.assert_fails(result, "'w' has 4 bytes", "takes 16")

    def test_random_numbers(self):
        text = """func.func @f() -> (!t, !t) {
          %a = arith.constant dense_resource<__elided__> : !t
          %b = arith.constant dense_resource<__elided__> : !t
          return %a, %b : !t, !t
        }""".replace("!t", "tensor<300x300xf32>")
        result = run("graft-run", "-", "--config=cpu", "--bench", "--repeat=1", stdin=text)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("get random numbers", result.stderr)
        flags = ["--config=cpu", "--weights=random", "--output=a.npy", "--output=b.npy"]
        output_of("graft-run", "-", *flags, stdin=text, cwd=self.folder)
        a, b = (np.load(self.folder / f"{name}.npy") for name in "ab")
        self.assertAlmostEqual((a @ b).std(), a.std(), delta=0.1 * a.std())
        self.assertLess((a == b).mean(), 0.01)


class BadFiles(FolderTest):
    def test_each_is_refused_by_name(self):
        def entry(**changes):
            return {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]} | changes

        data = bytes(16)
        for contents, *words in (
            (b"1234", "too short"),
            (b"not a safetensors file", "header length", "more than the file holds"),
            (pack(b"{", data), "not JSON"),
            (pack(b"[" * 100_000, data), "nests too deep"),
            (pack([], data), "not a JSON object"),
            (pack({"w": 1}, data), "'w' is not described"),
            (pack({"w": entry(dtype="float")}, data), "'w' has the unknown dtype 'float'"),
            (pack({"w": entry(shape=[-4])}, data), "'w' needs a shape"),
            (pack({"w": entry(data_offsets=[16, 0])}, data), "'w' needs data_offsets"),
            (pack({"w": entry()}, data[1:]), "'w' ends at the offset 16", "15 bytes"),
            (pack({"w": entry(shape=[2**62, 2**62])}, data), "'w' has data_offsets 16 bytes apart"),
            (pack({"w": entry(), "v": entry()}, data), "'v' and 'w' overlap"),
            (pack({"w": entry(data_offsets=[4, 20])}, bytes(20)), "'w' leave a gap"),
            (pack({"w": entry()}, bytes(20)), "the last 4 bytes"),
            (pack({"ww": entry()}, data), "<stdin>:2:", "resource 'w'"),
            (pack({"w": entry(shape=[2, 2])}, data), "'tensor<4xf32>'", "'w'", "shape [2, 2]"),
            (pack({"w": entry(dtype="I32")}, data), "'tensor<4xf32>'", "'w'", "dtype I32"),
        ):
            with self.subTest(words):
                path = self.write("bad.safetensors", contents)
                self.assert_fails(run("graft-opt", f"--weights={path}", stdin=SMALL), path, *words)

    def test_files_that_do_not_suit(self):
        flag = f"--weights={self.write('w.safetensors', encode({'w': np.ones(4, 'f4')}))}"
        self.assert_fails(run("graft-opt", flag, flag, stdin=SMALL), "'w' is in both")
        self.assert_fails(run("graft-opt", flag), "has the name of a dense_resource")
        self.assert_fails(run("graft-opt", flag + "s"), "cannot read the weights")
        result = run("graft-opt", flag, "--config=cpu", "--print-mlir-opt-flags")
        self.assert_fails(result, "mlir-opt has no flags for")


if __name__ == "__main__":
    unittest.main()
