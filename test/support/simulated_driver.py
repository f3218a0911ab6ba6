"""Runs any PTX on the simulator, through a libcuda.so.1 that the tests build."""

import contextlib
import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np
from harness import BUILD

# A library that is loaded later, and opens or calls the driver, gets this one.
DRIVER = ctypes.CDLL(BUILD / "test/simulated-driver/libcuda.so.1", ctypes.RTLD_GLOBAL)
DRIVER.getSimulatorError.restype = ctypes.c_char_p


class SimulatorError(Exception):
    pass


def check(status):
    if status:
        raise SimulatorError(f"{DRIVER.getSimulatorError().decode()} (status {status})")


def upload(array):
    """The address of a copy."""
    array, address = np.ascontiguousarray(array), c_uint64()
    check(DRIVER.cuMemAlloc_v2(byref(address), c_size_t(array.nbytes)))
    check(DRIVER.cuMemcpyHtoD_v2(address, c_void_p(array.ctypes.data), c_size_t(array.nbytes)))
    return address


def download(address, like):
    array = np.empty(like.shape, like.dtype)
    check(DRIVER.cuMemcpyDtoH_v2(c_void_p(array.ctypes.data), address, c_size_t(array.nbytes)))
    return array


@contextlib.contextmanager
def load(ptx, name):
    """Gives a function that launches the kernel. Its parameters are objects of ctypes."""
    module, kernel = c_void_p(), c_void_p()
    check(DRIVER.cuModuleLoadData(byref(module), ptx.encode()))

    def launch(grid, block, shared_bytes, *parameters, reverse=False):
        pointers = (c_void_p * len(parameters))(*map(ctypes.addressof, parameters))
        DRIVER.reverseSimulator(reverse)
        check(DRIVER.cuFuncSetAttribute(kernel, 8, shared_bytes))
        check(DRIVER.cuLaunchKernel(kernel, *grid, *block, shared_bytes, None, pointers, None))

    try:
        check(DRIVER.cuModuleGetFunction(byref(kernel), module, name.encode()))
        yield launch
    finally:
        DRIVER.cuModuleUnload(module)


def to_bits(values, element):
    """Of f16 or bf16. The values must be exact in it."""
    if element == "f16":
        return values.astype("f2").view("u2")
    return (values.astype("f4").view("u4") >> 16).astype("u2")


def from_bits(bits, element):
    return bits.view("f2") if element == "f16" else (bits.astype("u4") << 16).view("f4")
