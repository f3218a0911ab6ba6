"""Writes and reads safetensors files, as the format's specification has them."""

import json

import numpy as np

TYPES = {"F32": "f4", "I8": "i1", "U8": "u1", "BOOL": "?"}


def pack(header, data, start=8):
    """A file whose data starts `start` bytes past a multiple of 64."""
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    text += b" " * ((start - 8 - len(text)) % 64)
    return len(text).to_bytes(8, "little") + text + data


def encode(tensors, start=8):
    names = {np.dtype(code): name for name, code in TYPES.items()}
    header, end = {"__metadata__": {"format": "pt"}}, 0
    for name, array in tensors.items():
        offsets = [end, end := end + array.nbytes]
        header[name] = {"dtype": names[array.dtype], "shape": array.shape, "data_offsets": offsets}
    return pack(header, b"".join(array.tobytes() for array in tensors.values()), start)


def read(path):
    contents = path.read_bytes()
    length = int.from_bytes(contents[:8], "little")
    header, data = json.loads(contents[8 : 8 + length]), contents[8 + length :]
    header.pop("__metadata__", None)
    tensors, end = {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        assert entry["data_offsets"][0] == end, "the format allows no gap"
        start, end = entry["data_offsets"]
        tensors[name] = np.frombuffer(data[start:end], TYPES[entry["dtype"]]).reshape(
            entry["shape"]
        )
    assert end == len(data)
    return tensors
