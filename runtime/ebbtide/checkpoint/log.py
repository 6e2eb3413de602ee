"""The numbered log that fences epochs and commits checkpoints.

A record is created only if its number is free, and is never deleted. An epoch's next record must take
the very next number, so once a later epoch has claimed, the earlier one can publish nothing.
"""

import re
import uuid
from contextlib import suppress
from typing import Literal

import msgspec

from ebbtide.checkpoint import chunks
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import VERSION, Chunk, Manifest, Record, Versioned
from ebbtide.errors import FencedError, StoreError

FOLDER = "log"


class Log:
    """Making one claims the store."""

    def __init__(self, store: Directory, job: str, epoch: int) -> None:
        self._store, self._job, self._epoch = store, job, epoch
        self._writer = uuid.uuid4().hex
        self.manifest: Chunk | None = None
        try:
            store.prepare(FOLDER, chunks.FOLDER)
            self._claim()
        except OSError as error:
            raise StoreError(f"Cannot keep checkpoints in {store}: {error}") from None
        self.claim = self._length - 1

    def commit(self, attempt: chunks.Attempt, manifest: Manifest) -> None:
        content = memoryview(msgspec.msgpack.encode(manifest))
        (chunk,) = chunks.write_chunks(self._store, attempt, "manifest", [content])
        while not self._create("commit", chunk):
            # The record in the way is ours if an earlier try was made but reported as failed.
            if (other := _read(self._store, self._length - 1)).writer != self._writer:
                self._length -= 1
                raise self._fenced(other)
        self.manifest = chunk

    def clean_up(self, attempt: chunks.Attempt, manifest: Manifest) -> None:
        """Delete what the commit just made unreachable. A later epoch starts from that commit or after."""
        assert self.manifest is not None
        keep = manifest.files() | {self.manifest.file}
        chunks.delete_files(self._store, lambda writer: writer <= attempt, keep)

    def _claim(self) -> None:
        self._length = _length(self._store)
        while True:
            if self._length:
                last = _read(self._store, self._length - 1)
                if last.job == self._job and last.epoch > self._epoch:
                    raise self._fenced(last)
                afresh = last.action == "finish" and last.job != self._job
                self.manifest = None if afresh else last.manifest
            if self._create("claim", self.manifest):
                return

    def _create(self, action: Literal["claim", "commit"], manifest: Chunk | None) -> bool:
        record = Record(VERSION, action, self._job, self._epoch, self._writer, manifest)
        created = _create(self._store, self._length, record)
        self._length += 1
        return created

    def _fenced(self, other: Record) -> FencedError:
        if other.job == self._job:
            return FencedError(f"Epoch {other.epoch} has taken over {self._store} from epoch {self._epoch}")
        return FencedError(f"Another job has claimed {self._store}. Give each job a location of its own.")


def finish(store: Directory, job: str, epoch: int) -> None:
    """Once the program has succeeded: another job starts afresh here, but this one's next epoch would not."""
    with suppress(OSError, StoreError):  # the next run then replays to the end, and finishes
        length = _length(store)
        last = _read(store, length - 1)
        if (last.job, last.epoch) == (job, epoch):
            _create(store, length, msgspec.structs.replace(last, action="finish"))


def _length(store: Directory) -> int:
    found = (re.fullmatch(rf"{FOLDER}/(\d{{10}})\.json", name) for name in store.names(FOLDER))
    return max((int(match[1]) + 1 for match in found if match), default=0)


def _create(store: Directory, number: int, record: Record) -> bool:
    return store.create(_name(number), msgspec.json.encode(record) + b"\n")


def _read(store: Directory, number: int) -> Record:
    content = store.read(_name(number))
    try:
        if (version := msgspec.json.decode(content, type=Versioned).format) > VERSION:
            raise StoreError(
                f"The checkpoint in {store} has format {version}, and this Ebbtide reads "
                f"up to format {VERSION}. Upgrade Ebbtide to resume it."
            )
        return msgspec.json.decode(content, type=Record)
    except msgspec.DecodeError as error:
        raise StoreError(f"The checkpoint in {store} is damaged: {_name(number)}: {error}") from None


def _name(number: int) -> str:
    return f"{FOLDER}/{number:010}.json"
