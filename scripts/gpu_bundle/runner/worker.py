"""The process that uses the GPU. Only it imports PyTorch."""

import argparse
import importlib
import multiprocessing
import os
import sys
from multiprocessing.connection import Connection
from typing import Any

START_SECONDS = 300


def import_torch() -> None:
    # These would turn TF32 on or off, whatever PyTorch's settings are.
    for name in ("NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"):
        os.environ.pop(name, None)
    try:
        importlib.import_module("torch")
    except ImportError as error:
        raise RuntimeError(f"{sys.executable} cannot import PyTorch ({error})") from None


def serve(pipe: Connection, options: argparse.Namespace) -> None:
    """A worker: describes the GPU, and then measures what it is sent."""
    os.environ["GRAFT_CUDA_VERBOSE"] = "1"
    try:
        import_torch()
        from .measure import measure, open_gpu

        driver, gpu = open_gpu()
        pipe.send(gpu)
        while True:
            pipe.send(measure(driver, pipe.recv(), options))
    except (KeyboardInterrupt, EOFError):
        pass
    except Exception as error:
        pipe.send({"status": "failed", "message": (str(error) or repr(error)).splitlines()[0]})


class Worker:
    """A fault spoils CUDA for the rest of a process, so kernels run in one that can be replaced."""

    def __init__(self, options: argparse.Namespace) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, options), daemon=True)
        self.process.start()
        theirs.close()
        self.gpu = self.receive(START_SECONDS)

    def receive(self, seconds: float) -> Any:
        try:
            if self.pipe.poll(seconds):
                return self.pipe.recv()
            message = f"no answer in {seconds:g} seconds"
        except (EOFError, ConnectionError):
            self.process.join()
            message = f"the process ended with status {self.process.exitcode}"
        return {"status": "failed", "message": message}

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
