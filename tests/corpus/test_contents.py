"""An input is its bytes, and the memory of hashes never hides a change."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.corpus import contents, memory
from pipeline.corpus.contents import content_stamp, is_unchanged
from pipeline.corpus.images import find_image_sets
from pipeline.settings.load import load_settings
from tests.corpus.trees import box, list_meshes, write, zipped

FILES = {
    "meshes/crate/a.obj": "mtllib shared.mtl\n" + box(1),
    "meshes/crate/b.obj": "mtllib shared.mtl\n" + box(2),
    "meshes/crate/shared.mtl": "newmtl m\nKd 1 0 0\n",
    "meshes/crate/c/c.obj": box(3),
    "meshes/crate/c/c.mtl": "newmtl m\nmap_Kd ../../../far/paint.png\nnewmtl n\nmap_Kd late.png\n",
    "meshes/crate/c/notes.txt": "read by nothing",
    "meshes/crate/d/d.gltf": json.dumps({"buffers": [{"uri": "d.bin"}]}),
    "meshes/crate/d/d.bin": "positions",
    "far/paint.png": "red",
}


@pytest.fixture(autouse=True)
def remember_at_once(monkeypatch):
    monkeypatch.setattr(memory, "SETTLED", 0)


def hashes(root):
    return {o.id: (o.geometry, o.appearance) for o in list_meshes(root / "meshes")}


def replace_unseen(path):
    """Other bytes in the same inode, under the same size and date."""
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-1] + b"#")
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.touch()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("file", "reshaped", "repainted"),
    [
        ("meshes/crate/a.obj", "a", "a"),
        ("meshes/crate/shared.mtl", "", "ab"),
        ("meshes/crate/c/c.mtl", "", "c"),
        ("far/paint.png", "", "c"),
        ("meshes/crate/d/d.bin", "d", "d"),
        ("meshes/crate/c/notes.txt", "", ""),
    ],
)
def test_an_edit_changes_just_the_objects_that_read_the_file(tmp_path, file, reshaped, repainted):
    before = hashes(write(tmp_path, FILES))
    replace_unseen(tmp_path / file)
    after = hashes(tmp_path)
    assert {id for id in before if before[id][0] != after[id][0]} == set(reshaped)
    assert {id for id in before if before[id][1] != after[id][1]} == set(repainted)


def test_a_job_can_tell_that_a_file_was_edited_after_the_listing(tmp_path):
    root = write(tmp_path, FILES) / "meshes"
    a, b, c, _ = sorted(list_meshes(root))
    write(tmp_path, {"meshes/crate/a.obj": box(9), "far/paint.png": "blue"})
    assert [is_unchanged(root, o, with_looks=False) for o in (a, b, c)] == [False, True, True]
    assert [is_unchanged(root, o, with_looks=True) for o in (a, b, c)] == [False, True, False]


def test_a_missing_texture_that_turns_up_is_noticed(tmp_path):
    before = hashes(write(tmp_path, FILES))
    after = hashes(write(tmp_path, {"meshes/crate/c/LATE.png": "blue"}))
    assert [id for id in before if before[id] != after[id]] == ["c"]


def test_a_copy_has_the_same_hashes(tmp_path):
    shutil.copytree(write(tmp_path / "a", FILES), tmp_path / "b", copy_function=shutil.copyfile)
    assert hashes(tmp_path / "a") == hashes(tmp_path / "b")


def test_a_second_listing_reads_no_file(tmp_path, monkeypatch):
    write(tmp_path, FILES | {"meshes/mug.zip": zipped({"e.obj": box(4)})})
    before = hashes(tmp_path)
    monkeypatch.delattr(contents, "_read")
    assert hashes(tmp_path) == before


def test_a_file_that_may_still_change_within_the_clocks_tick_is_not_remembered(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(memory, "SETTLED", 3600)
    file, reads = write(tmp_path, {"a": "1"}) / "a", []
    for _ in range(2):
        memory.remembered(
            tmp_path, "", ["a"], lambda key: reads.append(key) or memory.Reading(1, [file])
        )
    assert reads == ["a", "a"]


def test_an_interrupted_pass_keeps_what_it_has_read(tmp_path):
    def read(key):
        return memory.Reading({"a": 1}[key])

    with pytest.raises(KeyError):
        memory.remembered(tmp_path, "", ["a", "b"], read)
    assert memory.remembered(tmp_path, "", ["a"], None) == {"a": 1}


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_faulty_memory_costs_only_time(tmp_path, monkeypatch, fault):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    before = hashes(write(tmp_path, FILES))
    (file,) = (tmp_path / "cache/cshapes").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    if fault == "unwritable":
        monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert hashes(tmp_path) == before


def test_a_pipe_or_a_broken_link_is_listed_and_not_read(tmp_path):
    write(tmp_path, {"meshes/x/a.obj": box(1)})
    os.mkfifo(tmp_path / "meshes/x/b.obj")
    (tmp_path / "meshes/x/c.obj").symlink_to("gone")
    assert [*hashes(tmp_path)] == ["a", "b", "c"]


EDITS = st.tuples(
    st.sampled_from([*FILES, "meshes/crate/c/late.png", "meshes/crate/c/images/paint.png"]),
    st.sampled_from(["replace", "delete", "restore"]),
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(EDITS, max_size=6))
def test_remembered_hashes_are_those_of_a_fresh_copy(edits):
    with tempfile.TemporaryDirectory() as folder:
        root = write(Path(folder, "kept"), FILES | {"meshes/crate/z.obj": box(5)})
        for step, (name, edit) in enumerate(edits):
            hashes(root)
            if edit == "restore":
                write(root, {name: FILES.get(name, "new")})
            elif (root / name).exists():
                (Path.unlink if edit == "delete" else replace_unseen)(root / name)
            assert hashes(root) == hashes(shutil.copytree(root, Path(folder, str(step))))


def test_pictures_are_known_by_their_bytes(tmp_path):
    def stamps(root):
        found = find_image_sets(load_settings({"images": root}))["images"]
        return found.stamp, content_stamp(root, [root / "test/cat/b.png"])

    first = write(tmp_path / "a", {"train/cat/a.png": "one", "test/cat/b.png": "two"})
    copy = shutil.copytree(first, tmp_path / "b", copy_function=shutil.copyfile)
    assert stamps(copy) == stamps(first)
    replace_unseen(copy / "test/cat/b.png")
    assert set(stamps(copy)).isdisjoint(stamps(first))
