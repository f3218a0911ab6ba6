"""Capsules of DLPack that claim to be on a GPU, for the stand-in driver."""

import ctypes

_find = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def words(capsule):
    """The first 32-bit words of a DLTensor: data, data, device type, device, ndim and dtype."""
    return (ctypes.c_uint32 * 6).from_address(_find(capsule, b"dltensor"))


def export_from_gpu(array, device=0):
    capsule = array.__dlpack__()
    words(capsule)[2:4] = [2, device]
    return capsule
