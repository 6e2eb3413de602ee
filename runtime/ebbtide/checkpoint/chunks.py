"""Checksummed chunks, and the files that hold them.

A file's name starts with the claim and the attempt that wrote it, so no name is used twice, and
the log's holder can tell abandoned files from those of a later epoch.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import Chunk
from ebbtide.errors import StoreError

FOLDER = "chunks"
# A file lives while any chunk in it does, so only small chunks share one.
OWN_FILE_BYTES = 4 << 20
SHARED_FILE_BYTES = 16 << 20

Attempt = tuple[int, int]  # a claim's place in the log, and the count of checkpoints tried under it
Decoded = TypeVar("Decoded")


def write_chunks(store: Directory, attempt: Attempt, label: str, parts: Iterable[memoryview]) -> list[Chunk]:
    """`label` sets apart the calls that write for one attempt."""
    chunks: list[Chunk] = []
    shared: list[memoryview] = []
    shared_name, shared_bytes = "", 0
    for index, part in enumerate(parts):
        name = f"{FOLDER}/{attempt[0]}-{attempt[1]}-{label}-{index}.chunks"
        if part.nbytes >= OWN_FILE_BYTES:
            store.write(name, [part])
            chunks.append(Chunk(name, 0, part.nbytes, xxh3_64_intdigest(part)))
            continue
        if not shared:
            shared_name, shared_bytes = name, 0
        chunks.append(Chunk(shared_name, shared_bytes, part.nbytes, xxh3_64_intdigest(part)))
        shared.append(part)
        shared_bytes += part.nbytes
        if shared_bytes >= SHARED_FILE_BYTES:
            store.write(shared_name, shared)
            shared = []
    if shared:
        store.write(shared_name, shared)
    return chunks


def read_chunk_into(store: Directory, chunk: Chunk, buffer: memoryview) -> None:
    damaged = f"The checkpoint in {store} is damaged: {chunk.file}"
    try:
        size = store.read_into(chunk.file, chunk.offset, buffer)
    except OSError as error:
        raise StoreError(f"{damaged} cannot be read ({error.strerror})") from None
    if size != chunk.size:
        raise StoreError(f"{damaged} is cut short")
    if xxh3_64_intdigest(buffer) != chunk.xxh3:
        raise StoreError(f"{damaged} fails its checksum")


def read_chunk(store: Directory, chunk: Chunk) -> bytearray:
    content = bytearray(chunk.size)
    read_chunk_into(store, chunk, memoryview(content))
    return content


def read_struct(store: Directory, chunk: Chunk, kind: type[Decoded]) -> Decoded:
    return msgspec.msgpack.decode(read_chunk(store, chunk), type=kind)


def delete_files(store: Directory, written_by: Callable[[Attempt], bool], keep: set[str]) -> None:
    for name in store.names(FOLDER):
        match = re.fullmatch(rf"{FOLDER}/(\d+)-(\d+)-.+\.chunks", name)
        if match and name not in keep and written_by((int(match[1]), int(match[2]))):
            store.delete(name)
