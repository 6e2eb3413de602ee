import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ebbtide import FencedError, StoreError
from ebbtide.checkpoint import chunks
from ebbtide.checkpoint.directory import Directory
from ebbtide.checkpoint.format import VERSION, Manifest, Region, StoredTile
from ebbtide.checkpoint.log import Log
from ebbtide.checkpoint.reader import Checkpoint
from ebbtide.tasks.guard import Guard


@pytest.fixture
def store(tmp_path):
    return Directory(tmp_path / "store")


def write(store, log, number, content):
    attempt = (log.claim, number)
    (chunk,) = chunks.write_chunks(store, attempt, "tiles", [memoryview(content)])
    tile = StoredTile((number, 0), Region(0, (1,), "|u1", (0,), (1,)), chunk)
    tail = Guard(None, exactly=True, accept_changed_code=False).tail(0)
    return attempt, Manifest(VERSION, number, 0.0, None, 0, [], tail, -1, [tile], [], [], [], [])


def commit(store, log, number, content):
    attempt, manifest = write(store, log, number, content)
    log.commit(attempt, manifest)
    log.clean_up(attempt, manifest)


def latest(store, job="reader"):
    (chunk,) = Checkpoint(store, Log(store, job, epoch=99).manifest).tiles.values()
    return chunks.read_chunk(store, chunk)


def test_epoch_killed_before_its_commit_leaves_the_previous_checkpoint(store):
    log = Log(store, "job", epoch=1)
    commit(store, log, 1, b"kept")
    write(store, log, 2, b"abandoned")
    assert latest(store) == b"kept"


def test_stale_epoch_can_neither_commit_nor_claim(store):
    stale = Log(store, "job", epoch=1)
    commit(store, stale, 1, b"kept")
    Log(store, "job", epoch=2)

    for number in (2, 3):
        with pytest.raises(FencedError, match="Epoch 2 has taken over"):
            commit(store, stale, number, b"stale")
    with pytest.raises(FencedError):
        Log(store, "job", epoch=1)
    assert latest(store) == b"kept"


def test_of_jobs_that_claim_at_once_exactly_one_can_commit(store):
    with ThreadPoolExecutor(8) as pool:
        logs = list(pool.map(lambda job: Log(store, str(job), epoch=1), range(8)))
        refusals = [pool.submit(commit, store, log, 1, b"x").exception() for log in logs]

    assert sorted(log.claim for log in logs) == list(range(8))
    assert [refusal is None for refusal in refusals] == [log.claim == 7 for log in logs]
    assert all("Another job" in str(refusal) for refusal in refusals if refusal)


def test_clean_up_takes_abandoned_files_but_not_a_later_epochs_or_the_users(store):
    write(store, Log(store, "job", epoch=1), 1, b"abandoned")
    log = Log(store, "job", epoch=2)
    attempt, manifest = write(store, log, 1, b"kept")
    log.commit(attempt, manifest)
    later = write(store, Log(store, "job", epoch=3), 1, b"in progress")[1]
    (store.root / "chunks" / "notes.txt").touch()

    log.clean_up(attempt, manifest)

    assert (
        set(store.names("chunks"))
        == {log.manifest.file, "chunks/notes.txt"} | manifest.files() | later.files()
    )


def test_small_chunks_share_a_file_and_large_ones_do_not(store):
    store.prepare("chunks")
    parts = [b"", b"a", os.urandom(chunks.OWN_FILE_BYTES), b"bc"]
    written = chunks.write_chunks(store, (0, 1), "tiles", map(memoryview, parts))

    assert [chunks.read_chunk(store, chunk) for chunk in written] == parts
    assert len(store.names("chunks")) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(b"kepT"), "fails its checksum"),
        (lambda path: path.write_bytes(b"ke"), "is cut short"),
        (lambda path: path.unlink(), "cannot be read"),
    ],
)
def test_damage_is_named(store, damage, message):
    commit(store, Log(store, "job", epoch=1), 1, b"kept")
    damage(next(store.root.glob("chunks/*tiles*")))
    with pytest.raises(StoreError, match=message):
        latest(store)


def test_newer_format_is_refused_by_name(store):
    store.prepare("log")
    (store.root / "log" / "0000000000.json").write_text(json.dumps({"format": VERSION + 1}))
    with pytest.raises(StoreError, match=f"has format {VERSION + 1}"):
        Log(store, "job", epoch=1)
    assert len(store.names("log")) == 1
