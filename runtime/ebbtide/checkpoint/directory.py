"""A store in a directory: named, immutable files. `log` and `chunks` give them meaning."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from ebbtide.errors import StoreError


class Directory:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()  # the program may change its working directory

    def __str__(self) -> str:
        return str(self.root)

    def prepare(self, *folders: str) -> None:
        """Make the folders, and prove that `create` is exclusive here: fencing rests on it."""
        for folder in folders:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        for folder_path in (self.root, self.root.parent):
            _sync_folder(folder_path)
        probe = f".probe-{uuid.uuid4().hex}"
        exclusive = self.create(probe, b"first") and not self.create(probe, b"second")
        self.delete(probe)
        if not exclusive:
            raise StoreError(f"{self} lets link() replace a file, so it cannot hold checkpoints safely")

    def write(self, name: str, parts: Iterable[memoryview]) -> None:
        """Durable on return, but not atomic: nothing may refer to the file before then."""
        path = self.root / name
        _write_file(path, parts)
        _sync_folder(path.parent)

    def create(self, name: str, content: bytes) -> bool:
        """Atomically, and only if absent."""
        path = self.root / name
        draft = path.with_name(f".draft-{uuid.uuid4().hex}")
        try:
            _write_file(draft, [memoryview(content)])
            os.link(draft, path)
        except FileExistsError:
            return self.read(name) == content  # NFS can report a link that it made as failed
        finally:
            draft.unlink(missing_ok=True)
        _sync_folder(path.parent)
        return True

    def read(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def read_into(self, name: str, offset: int, buffer: memoryview) -> int:
        with (self.root / name).open("rb") as file:
            file.seek(offset)
            return file.readinto(buffer)

    def names(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in os.listdir(self.root / folder)]

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)


def _write_file(path: Path, parts: Iterable[memoryview]) -> None:
    with path.open("xb") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
