"""The Python package with CUDA libraries, on the stand-in driver and on the simulator."""

import ctypes
import gc
import os
import sys
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from cuda_driver import StandIn
from dlpack import export_from_gpu, words
from harness import BUILD, PACKAGE, SOURCE, run

sys.path.insert(0, str(PACKAGE))
import graft  # noqa: E402

X, W = np.arange(120, dtype="f").reshape(40, 3), np.ones((3, 2), "f")


class Tensor:
    """A NumPy array that claims, through DLPack, to be on a GPU."""

    def __init__(self, array, device=0):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return 2, self.device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return export_from_gpu(self.array, self.device)


class Calls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.layer = graft.compile(SOURCE / "examples/matmul_relu.mlir", "cuda", cache=False)
        cls.driver = StandIn(folder)
        os.environ.update(cls.driver.environment(cls.layer.path.with_suffix(".json")))
        # Whoever asks for that name from now on gets this one.
        ctypes.CDLL(folder / "libcuda.so.1")

    def setUp(self):
        gc.collect()
        self.driver.log.write_text("")

    def assert_launch(self, stream, *addresses):
        launch = self.driver.calls("cuLaunchKernel")[-1]
        self.assertEqual([launch["stream"], launch["result"]], [stream, 0])
        self.assertLessEqual({40, *addresses}, set(launch["arguments"]))

    def test_arrays_of_its_own(self):
        x, w = graft.to_device(np.asfortranarray(X)), graft.to_device(W)
        y = self.layer(x, w, stream=7)
        self.assertEqual([y.shape, y.dtype], [(40, 2), np.float32])
        self.assert_launch(7, x.address, w.address, y.address)
        np.testing.assert_array_equal(x.numpy(), X)
        self.assertEqual(self.driver.calls("cuStreamSynchronize")[-1]["stream"], 7)
        self.assertEqual(self.driver.live_sizes(), [24, 320, 480])

        capsule = y.__dlpack__(stream=7)
        low, high, *rest = words(capsule)
        self.assertEqual([high << 32 | low, *rest], [y.address, 2, 0, 2, 0x1_20_02])
        del x, w, y
        self.assertEqual(self.driver.live_sizes(), [320])
        del capsule
        self.assertEqual(self.driver.live_sizes(), [])

    def test_dlpack_and_streams(self):
        x, w, y = Tensor(X), Tensor(W), Tensor(np.empty((40, 2), "f"))
        kinds = SimpleNamespace(cuda_stream=8), SimpleNamespace(ptr=9)
        kinds += (SimpleNamespace(__cuda_stream__=lambda: (0, 1 << 40)),)
        for stream, handle in zip((None, *kinds), (0, 8, 9, 1 << 40), strict=True):
            self.assertIs(self.layer(x, w, out=y, stream=stream), y)
            self.assert_launch(handle, *(tensor.array.ctypes.data for tensor in (x, w, y)))
        self.assertEqual(x.streams, [1, 8, 9, 1 << 40])
        self.assertEqual(self.driver.live_sizes(), [])
        self.assertEqual(self.driver.calls("cuStreamSynchronize"), [])

    def test_bad_arguments(self):
        x, w = Tensor(X), Tensor(W)
        for arguments, stream, kind, text in (
            ((X, W), None, TypeError, "argument 0 .* got ndarray on the host; graft.to_device"),
            ((x, Tensor(W, 1)), None, ValueError, "argument 1 .* expected a tensor on cuda:0"),
            ((Tensor(X[::2]), w), None, ValueError, "expected a dense, row-major tensor"),
            ((Tensor(X[1:]), w), None, ValueError, "aligned to 16 bytes"),
            ((graft.to_device(X.astype("e")), w), None, TypeError, r"got float16\[40, 3\]"),
            ((w, w), None, ValueError, r"got the shape \[3, 2\]"),
            ((x, w), "default", TypeError, "expected a CUDA stream or its handle, got str"),
        ):
            with self.subTest(text), self.assertRaisesRegex(kind, text):
                self.layer(*arguments, stream=stream)
        self.assertEqual(self.driver.calls("cuLaunchKernel"), [])
        self.assertRaisesRegex(MemoryError, "OUT_OF_MEMORY", graft.DeviceArray, (1 << 40,), "f")
        self.assertRaisesRegex(ValueError, "cannot allocate", graft.DeviceArray, (-1,), "f")

    def test_frameworks(self):
        script = f"""import graft, numpy, cupy, torch
layer = graft.load("{self.layer.path}")
x, w = numpy.arange(24, dtype="f").reshape(3, 8).T, numpy.ones((3, 2), "f")
for stream in (None, 5):
    with torch.cuda.stream(torch.cuda.ExternalStream(3)):
        y = layer(torch.Tensor(x), torch.Tensor(w), stream=stream)
    assert (y.cpu().numpy() == x @ w).all()
    with cupy.cuda.Stream(4):
        y = layer(x.view(cupy.ndarray), cupy.asarray(w), stream=stream)
    assert isinstance(y, cupy.ndarray) and (cupy.asnumpy(y) == x @ w).all()"""
        folders = PACKAGE, SOURCE / "test/support", SOURCE / "test/support/frameworks"
        environment = {"PYTHONPATH": ":".join(map(str, folders))}
        environment["STAND_IN_DESCRIPTIONS"] = self.layer.path.with_suffix(".json")
        result = run(sys.executable, "-c", script, env=environment)
        self.assertEqual(result.stderr, "")
        self.assertEqual([c["stream"] for c in self.driver.calls("cuLaunchKernel")], [3, 4, 5, 5])

    def test_numbers_on_the_simulator(self):
        script = f"""import graft, numpy
x, w = (numpy.resize(numpy.arange(-4, 7, dtype="f"), shape) for shape in ((37, 3), (3, 2)))
y = graft.load("{self.layer.path}")(graft.to_device(x), graft.to_device(w))
numpy.testing.assert_array_equal(y.numpy(), numpy.maximum(x @ w, 0), strict=True)"""
        environment = {"PYTHONPATH": PACKAGE, "LD_LIBRARY_PATH": BUILD / "test/simulated-driver"}
        result = run(sys.executable, "-c", script, env=environment)
        self.assertEqual([result.returncode, result.stderr], [0, ""])

    def test_failures_of_the_driver(self):
        script = f"import graft; graft.load('{self.layer.path}')(*map(graft.to_device, {{}}))"
        script = "import numpy;" + script.format("[numpy.ones((3, n), 'f') for n in (3, 2)]")
        for fail, text in (
            ("cuInit 0 100", "CallError: there is no GPU"),
            ("cuLaunchKernel 0 700", "CallError: matmul_relu failed: the device or its driver"),
        ):
            environment = {"STAND_IN_FAIL": fail, "PYTHONPATH": PACKAGE}
            self.assertIn(text, run(sys.executable, "-c", script, env=environment).stderr)


if __name__ == "__main__":
    unittest.main()
