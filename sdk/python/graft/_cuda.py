"""Calls on tensors in the memory of an NVIDIA GPU."""

import contextlib
import sys
from typing import Any

from . import _dlpack, _driver
from ._description import Parameter, Shape
from ._device_array import DeviceArray
from ._function import Function, Operand, check_element, pack_results

_ALIGNMENT = 16


def _get_handle(stream: Any) -> int:
    if isinstance(stream, int):
        return stream
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    raise TypeError(f"expected a CUDA stream or its handle, got {type(stream).__name__}")


class _Call:
    """The device and the stream of one call, and where its results come from."""

    def __init__(self, device: int, stream: int | None) -> None:
        self.device, self.stream = device, stream or 0
        # In this context, the framework allocates and copies on that device and that stream.
        self.context: Any = contextlib.nullcontext()

    def allocate(self, result: Parameter, shape: Shape) -> Operand:
        array = DeviceArray(shape, result.dtype, self.device, result.element.names[0])
        array.stream = self.stream
        return array.address, shape, array

    def copy(self, value: Any) -> Any:
        """A dense and aligned copy, or None if the framework cannot be asked for one."""
        return None

    def borrow(self, value: Any) -> _dlpack.Tensor:
        if not hasattr(value, "__dlpack__") or value.__dlpack_device__()[0] == _dlpack.CPU:
            raise TypeError(
                f"expected a tensor on a GPU, got {type(value).__name__} on the host; "
                "graft.to_device copies one there"
            )
        # DLPack calls the default stream 1.
        return _dlpack.borrow(value, stream=self.stream or 1)

    def read_buffer(self, parameter: Parameter, value: Any) -> Operand:
        if type(value) is DeviceArray and value.device == self.device:
            check_element(parameter, value.element, value.shape)
            value.use_on(self.stream)
            return value.address, value.shape, value
        tensor = self.borrow(value)
        if tensor.device_type not in _dlpack.CUDA_DEVICES or tensor.device != self.device:
            raise ValueError(f"expected a tensor on cuda:{self.device}, as the first one is")
        check_element(parameter, tensor.element, tensor.shape)
        if parameter.written and tensor.is_read_only:
            raise ValueError("expected a tensor to write, got one that is read-only")
        if tensor.strides is not None or (tensor.address % _ALIGNMENT and 0 not in tensor.shape):
            if parameter.written or (copy := self.copy(value)) is None:
                raise ValueError(
                    f"expected a dense, row-major tensor that is aligned to {_ALIGNMENT} bytes"
                )
            tensor = self.borrow(copy)
        return tensor.address, tensor.shape, tensor.owner


class _TorchCall(_Call):
    def __init__(self, device: int, stream: int | None) -> None:
        self.torch = sys.modules["torch"]
        cuda = self.torch.cuda
        current = cuda.current_stream(device).cuda_stream
        super().__init__(device, current if stream is None else stream)
        if self.stream != current:
            other = cuda.ExternalStream(stream, device) if stream else cuda.default_stream(device)
            other.wait_stream(cuda.current_stream(device))
            self.context = cuda.stream(other)

    def allocate(self, result: Parameter, shape: Shape) -> Operand:
        dtype = getattr(self.torch, result.element.names[0])
        tensor = self.torch.empty(shape, dtype=dtype, device=self.device)
        return tensor.data_ptr(), shape, tensor

    def copy(self, value: Any) -> Any:
        is_own = isinstance(value, self.torch.Tensor)
        return value.clone(memory_format=self.torch.contiguous_format) if is_own else None

    def borrow(self, value: Any) -> _dlpack.Tensor:
        """PyTorch's DLPack alone takes longer than a whole call should."""
        if not isinstance(value, self.torch.Tensor) or not value.is_cuda:
            return super().borrow(value)
        value = value.resolve_conj().resolve_neg()
        return _dlpack.Tensor(
            value.data_ptr(),
            _dlpack.CUDA,
            value.get_device(),
            str(value.dtype).removeprefix("torch."),
            tuple(value.shape),
            None if value.is_contiguous() else value.stride(),
            False,
            value,
        )


class _CuPyCall(_Call):
    def __init__(self, device: int, stream: int | None) -> None:
        self.cupy = sys.modules["cupy"]
        super().__init__(device, stream)
        self.context = self._switch(stream)

    @contextlib.contextmanager
    def _switch(self, stream: int | None) -> Any:
        cuda = self.cupy.cuda
        with cuda.Device(self.device):
            current = cuda.get_current_stream()
            self.stream = current.ptr if stream is None else stream
            if self.stream == current.ptr:
                yield
                return
            with cuda.ExternalStream(stream) as other:
                other.wait_event(current.record())
                yield

    def allocate(self, result: Parameter, shape: Shape) -> Operand:
        array = self.cupy.empty(shape, result.dtype)
        return array.data.ptr, shape, array

    def copy(self, value: Any) -> Any:
        return value.copy(order="C") if isinstance(value, self.cupy.ndarray) else None


def _start_call(values: tuple[Any, ...], stream: int | None) -> _Call:
    """The first tensor on a GPU decides."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    for value in values:
        if torch and isinstance(value, torch.Tensor) and value.is_cuda:
            return _TorchCall(value.get_device(), stream)
        if hasattr(value, "__dlpack_device__"):
            device_type, device = value.__dlpack_device__()
            if device_type in _dlpack.CUDA_DEVICES:
                is_cupy = cupy and isinstance(value, cupy.ndarray)
                return (_CuPyCall if is_cupy else _Call)(device, stream)
    return _Call(_driver.get_current_device() or 0, stream)


class CudaFunction(Function):
    def __call__(self, *arguments: Any, out: Any = None, stream: Any = None) -> Any:
        values = self._list_values(arguments, out)
        call = _start_call(values, None if stream is None else _get_handle(stream))
        with call.context, _driver.OnDevice(call.device):
            operands = self._read(values, call.read_buffer)
            results = list(values[len(arguments) :])
            if out is None:
                operands += map(call.allocate, self.results, self._find_result_shapes(operands))
                results = [array for _, _, array in operands[len(arguments) :]]
            if status := self._enter(operands, call.stream):
                raise self._explain(status, operands)
        return pack_results(results)
