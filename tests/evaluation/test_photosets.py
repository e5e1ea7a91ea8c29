"""Making photo sets: drawn from a larger one, or cut from videos."""

import io
import shutil
import tarfile
from pathlib import PurePosixPath

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from evaluation.machines.subset import draw_subset
from protection.detection import find_subject
from protection.errors import UserError
from protection.files import find_photos
from tests.tools import copy_people, facestudy, orl, shared

SMALL = ["--size", 160, "--margin", 40]


@given(st.lists(st.integers(1, 8), min_size=2, max_size=30), st.integers(0, 9), st.integers(0, 3))
def test_a_draw_gives_nobody_two_roles_whatever_the_files_order(sizes, seed, decoys):
    photos = [PurePosixPath(f"p{n}/{m}.jpg") for n, size in enumerate(sizes) for m in range(size)]
    able = min(sum(size >= 5 for size in sizes), len(sizes) - decoys)
    if able < 1:
        with pytest.raises(UserError, match="allows 0 people"):
            draw_subset(photos, 5, None, None, decoys, seed)
        return
    roles = draw_subset(photos, 5, None, None, decoys, seed)
    assert roles == draw_subset(photos[::-1], 5, None, None, decoys, seed)
    people = [{photo.parent for photo in each} for each in roles.values()]
    assert len(set.union(*people)) == sum(map(len, people))
    assert [len(each) for each in roles.values()] == [
        5 * able,
        min(able, len(sizes) - able - decoys),
        decoys,
    ]


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_gives_the_draw_that_its_folder_gives(tmp_path, form):
    folder = copy_people(tmp_path / "all" / "lfw", 9, 4)
    (folder / "s01").rename(folder / "Zoë")
    (folder / "pairs.txt").write_text("stray")
    archive = shutil.make_archive(tmp_path / "lfw", form, tmp_path / "all")
    options = ["--per-person", 3, "--confounders", 2, "--decoys", 1]
    for source, out, seed in (folder, "a", 1), (archive, "b", 1), (folder, "c", 2):
        assert (
            facestudy("subset", source, "--out", tmp_path / out, *options, "--seed", seed).status
            == 0
        )
    a, b, c = (
        {p: (tmp_path / out / p).read_bytes() for p in find_photos(tmp_path / out)} for out in "abc"
    )
    assert a == b != c
    assert len(a) == 6 * 3 + 2 + 1
    assert "is not empty" in facestudy("subset", folder, "--out", tmp_path / "a").err


def test_an_archive_that_escapes_or_is_cut_off_writes_nothing(tmp_path):
    with tarfile.open(tmp_path / "out.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../ada/1.jpg"), io.BytesIO())
    whole = shutil.make_archive(tmp_path / "cut", "gztar", copy_people(tmp_path / "all", 3, 5))
    with (tmp_path / whole).open("r+b") as file:
        file.truncate(20_000)
    for name, message in ("out.tar", "outside"), ("cut.tar.gz", "not a whole"):
        assert message in facestudy("subset", tmp_path / name, "--out", tmp_path / "new").err
    assert not (tmp_path / "new").exists()


def test_frames_gives_five_separate_crops_of_each_real_clip(tmp_path):
    assert facestudy("frames", shared("data/video"), "--out", tmp_path, *SMALL).status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bbaf2n", "lbbc2a"]
    for person in tmp_path.iterdir():
        numbers = sorted(int(path.stem[-5:]) for path in person.iterdir())
        assert (len(numbers), np.diff(numbers).min() > 10) == (5, True)
        image = Image.open(next(person.iterdir()))
        assert image.size == (160, 160)
        assert np.abs(find_subject(image).center - 80).max() < 16


def test_frames_passes_over_dark_frames_and_says_why_a_video_gives_nothing(tmp_path):
    (tmp_path / "in" / "Zoë").mkdir(parents=True)
    face = np.pad(
        np.asarray(Image.open(orl(1)).resize((184, 224)).convert("RGB")),
        [(20, 20)] * 2 + [(0, 0)],
        "edge",
    )
    video = cv2.VideoWriter(
        str(tmp_path / "in/Zoë/a.AVI"), cv2.VideoWriter.fourcc(*"MJPG"), 25, face.shape[1::-1]
    )
    for number in range(9):
        video.write(face if number in (2, 3, 7) else face // 3)
    video.release()
    (tmp_path / "in" / "ben.mp4").write_text("junk")

    def run(out, *options):
        return facestudy("frames", tmp_path / "in", "--out", tmp_path / out, *options)

    small = ["--size", 100, "--margin", 10, "--gap", 1]
    ran = run("a", *small, "--count", 2)
    assert (ran.status, "ben.mp4: cannot be read" in ran.err) == (1, True)
    assert [str(path) for path in find_photos(tmp_path / "a")] == [
        "Zoë/a-00002.png",
        "Zoë/a-00007.png",
    ]
    assert (
        "has 2 of the 3 frames wanted; 5 frames: darker than 70"
        in run("b", *small, "--count", 3).err
    )
    assert "too small for --size 456" in run("c").err
