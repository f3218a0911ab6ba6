"""Reads the notes of a shared library without loading it."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

_HEADER = struct.Struct("<6s10xH14xQ14xHH")
_SEGMENT = struct.Struct("<I4xQ16xQ8xQ")
_NOTE = struct.Struct("<III")
_MAGIC = b"\x7fELF\x02\x01"
_ET_DYN, _PT_NOTE = 3, 4


def _split_notes(data: bytes, alignment: int) -> Iterator[tuple[bytes, int, bytes]]:
    start = 0
    while start + _NOTE.size <= len(data):
        name_size, size, kind = _NOTE.unpack_from(data, start)
        name = start + _NOTE.size
        body = name + name_size + -(name + name_size) % alignment
        yield data[name : name + name_size], kind, data[body : body + size]
        start = body + size + -size % alignment


def read_notes(file: BinaryIO, owner: bytes, kind: int) -> list[bytes]:
    """Raises ValueError if the file is no whole library, on which the loader could crash."""
    length = os.fstat(file.fileno()).st_size

    def check(offset: int, size: int) -> None:
        if offset + size > length:
            raise ValueError("it is truncated")

    def read(offset: int, size: int) -> bytes:
        check(offset, size)
        return os.pread(file.fileno(), size, offset)

    header = read(0, min(length, _HEADER.size)).ljust(_HEADER.size)
    magic, file_type, table, stride, count = _HEADER.unpack(header)
    if magic != _MAGIC or file_type != _ET_DYN:
        raise ValueError("it is no shared library; compile with --emit=shared")
    notes = []
    for index in range(count):
        segment = _SEGMENT.unpack(read(table + index * stride, _SEGMENT.size))
        segment_type, offset, size, alignment = segment
        check(offset, size)
        if segment_type == _PT_NOTE:
            for name, found, body in _split_notes(read(offset, size), max(alignment, 4)):
                if (name, found) == (owner + b"\0", kind):
                    notes.append(body)
    return notes
