import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from protection.detection import find_faces
from protection.photos import read_photo
from protection.recognizers import MOBILEFACENET
from tests.tools import facestudy, facestudy_apart, need_weights, orl, shared

QUICK = ["--against", "dlib", "--set", "steps=4", "--no-check"]


def portrait(person=1, scale=2):
    """A shipped face, tinted and on a wide background."""
    face = ImageOps.colorize(Image.open(orl(person)), "#100804", "#ffe0c8")
    face = ImageOps.expand(face, 60, "#607080")
    return face.resize((face.width * scale, face.height * scale), Image.Resampling.BICUBIC)


def protect(tmp_path, image, name="a.png", arguments=QUICK, **saving):
    image.save(tmp_path / name, **saving)
    ran = facestudy("protect", tmp_path / name, "--out", tmp_path / "out", *arguments)
    assert ran.status == 0, ran.err
    return Image.open(ran.out.strip())


def change(before, after):
    return np.abs(
        np.asarray(after.convert("RGB"), int) - np.asarray(before.convert("RGB"), int)
    ).max(axis=2)


def test_a_tree_is_mirrored_and_bad_photos_are_named_while_the_rest_are_done(tmp_path):
    source = tmp_path / "in"
    (source / "Zoë").mkdir(parents=True)
    portrait().save(source / "Zoë" / "ONE.JPG")
    Image.new("RGB", (200, 200), "green").save(source / "lawn.png")
    (source / "broken.jpg").write_bytes(b"not a photo")
    (source / "cut.png").write_bytes(orl(1).read_bytes()[:900])
    (source / ".DS_Store").write_bytes(b"\0")
    (source / "notes.txt").write_text("hello")
    ran = facestudy_apart("protect", source, "--out", tmp_path / "out", *QUICK)
    assert ran.status == 1
    assert "lawn.png: no face found" in ran.err
    assert "broken.jpg: cannot be read" in ran.err
    assert "cut.png: cannot be read" in ran.err
    assert "Traceback" not in ran.err
    assert [str(path) for path in (tmp_path / "out").rglob("*.*")] == ran.out.splitlines()
    assert ran.out == f"{tmp_path}/out/Zoë/ONE.png\n"


@pytest.mark.parametrize("method", ["retouch", "fawkes"])
def test_only_the_face_changes_and_the_change_fades_to_nothing(tmp_path, method):
    original = portrait()
    changed = change(
        original,
        protect(tmp_path, original, arguments=[*QUICK, "--method", method, "--set", "steps=12"]),
    )
    rows, columns = np.nonzero(changed)
    assert changed.max() > 3
    assert rows.min() > 40 and columns.min() > 40
    rim = [
        changed[rows.min()],
        changed[rows.max()],
        changed[:, columns.min()],
        changed[:, columns.max()],
    ]
    assert max(edge.max() for edge in rim) <= 2


def test_every_face_of_a_photo_is_protected(tmp_path):
    group = Image.fromarray(np.hstack([portrait(1), portrait(2)]))
    left, right = np.hsplit(change(group, protect(tmp_path, group)), 2)
    assert min(left.max(), right.max()) > 3


def test_gray_stays_gray(tmp_path):
    gray = portrait().convert("L").convert("RGB")
    assert protect(tmp_path, gray, arguments=[*QUICK, "--method", "fawkes"]).mode == "L"


def test_no_color_appears_in_a_scanned_black_and_white_photo(tmp_path):
    gray = np.asarray(portrait().convert("L").convert("RGB"), int).clip(20, 235)
    scan = (gray + np.random.default_rng(0).integers(-1, 2, gray.shape)).astype(np.uint8)
    arguments = [*QUICK, "--method", "fawkes", "--set", "steps=12"]
    result = np.asarray(protect(tmp_path, Image.fromarray(scan), arguments=arguments))
    assert np.ptp(result, axis=2).max() <= 2


def test_alpha_is_kept(tmp_path):
    image = portrait()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    assert protect(tmp_path, image).getchannel("A").tobytes() == image.getchannel("A").tobytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_undone(tmp_path, orientation):
    upright, exif = portrait(scale=1), Image.Exif()
    stored = [
        None,
        "FLIP_LEFT_RIGHT",
        "ROTATE_180",
        "FLIP_TOP_BOTTOM",
        "TRANSPOSE",
        "ROTATE_90",
        "TRANSVERSE",
        "ROTATE_270",
    ]
    turn, exif[0x0112] = stored[orientation - 1], orientation
    (upright.transpose(Image.Transpose[turn]) if turn else upright).save(
        tmp_path / "a.png", exif=exif
    )
    assert read_photo(tmp_path / "a.png").pixels.tobytes() == upright.tobytes()


def test_a_wide_gamut_profile_is_kept(tmp_path):
    profile = read_photo(shared("data/formats/arrow.heic")).profile
    assert b"P3" in profile
    assert protect(tmp_path, portrait(), "a.jpg", icc_profile=profile).info == {
        "icc_profile": profile
    }


def test_each_result_is_checked_and_held_out_recognizers_are_marked(tmp_path, models):
    need_weights(MOBILEFACENET.weights)
    (models / "facenet.pt").unlink(missing_ok=True)
    Image.fromarray(np.hstack([portrait(1), portrait(2)])).save(tmp_path / "two.png")
    arguments = ["protect", tmp_path / "two.png", "--out", tmp_path / "out", "--against", "dlib"]
    verdict = (
        "two.png: STILL MATCHED by mobilefacenet (held out) on 2 of 2 faces; not matched by dlib\n"
    )
    assert verdict in facestudy(*arguments, "--method", "fawkes", "--set", "mode=low").err
    assert "MATCHED" not in facestudy(*arguments, "--set", "steps=2", "--no-check").err


@pytest.mark.parametrize("name", ["a.jpg", "a.heic", "a.webp", "a.avif"])
def test_a_rotated_phone_photo_comes_out_upright_without_metadata(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera"
    exif.get_ifd(0x8825)[1] = "N"
    result = protect(tmp_path, portrait().rotate(90, expand=True), name, exif=exif.tobytes())
    assert result.size == portrait().size
    assert (dict(result.getexif()), result.info) == ({}, {})


def test_sixteen_bits_are_scaled_and_cmyk_is_converted(tmp_path):
    gray = portrait().convert("L")
    Image.fromarray(np.asarray(gray).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    portrait().convert("CMYK").save(tmp_path / "print.tif")
    assert read_photo(tmp_path / "deep.png").pixels.tobytes() == gray.tobytes()
    assert change(read_photo(tmp_path / "print.tif").pixels, portrait()).max() <= 1


def test_blur_leaves_none_of_a_large_photos_detail(tmp_path):
    large = np.asarray(portrait(scale=8), int)
    grain = np.random.default_rng(0).integers(-20, 20, (*large.shape[:2], 1))
    noisy = Image.fromarray((large + grain).clip(0, 255).astype(np.uint8))
    result = np.asarray(protect(tmp_path, noisy, arguments=["--method", "blur"]), int)
    x, y = find_faces(noisy)[0].center.astype(int)
    assert np.abs(np.diff(result[y - 100 : y + 100, x - 100 : x + 100], axis=1)).max() <= 2


def test_an_unchanged_photo_is_not_written(tmp_path):
    ran = facestudy(
        "protect", orl(1), "--out", tmp_path, "--method", "fawkes", *QUICK[:2], "--set", "steps=1",
        "--set", "limit=0.1",
    )  # fmt: skip
    assert (ran.status, list(tmp_path.iterdir())) == (1, [])
    assert "left a face unchanged" in ran.err


def test_photos_that_share_a_stem_do_not_overwrite_each_other(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "a.jpg", "A.png", "b.jpg":
        portrait().save(tmp_path / "in" / name)
    facestudy("protect", tmp_path / "in", "--out", tmp_path / "out", "--method", "blur")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "a.jpg.png",
        "A.png.png",
        "b.png",
    }


def test_originals_are_never_overwritten(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in "a.png", "sub/a.png":
        shutil.copyfile(orl(1), tmp_path / name)
    for source, out in (
        (tmp_path, tmp_path),
        (tmp_path / "a.png", tmp_path),
        (tmp_path, tmp_path / "sub"),
    ):
        assert "Choose another --out" in facestudy("protect", source, "--out", out, *QUICK).err
    assert {path.read_bytes() for path in tmp_path.rglob("*.png")} == {orl(1).read_bytes()}


def test_an_output_folder_inside_the_source_is_not_protected_again(tmp_path):
    shutil.copyfile(orl(1), tmp_path / "a.png")
    runs = [
        facestudy("protect", tmp_path, "--out", tmp_path / "out", "--method", "blur") for _ in "12"
    ]
    assert [ran.out for ran in runs] == [f"{tmp_path}/out/a.png\n"] * 2


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused(tmp_path):
    Image.new("1", (12_000, 11_000)).save(tmp_path / "huge.png")
    ran = facestudy("protect", tmp_path / "huge.png", "--out", tmp_path / "out", "--method", "blur")
    assert "more than 120 megapixels" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "fawks"], "Did you mean 'fawkes'?"),
        (["--set", "step=3"], "step: is not a known key. Did you mean 'steps'?"),
        (["--set", "steps=0"], "The nearest valid value is 2."),
        (["--set", "strength=hihg"], "Did you mean 'high'?"),
        (["--against", "dlibb"], "Did you mean 'dlib'?"),
    ],
)
def test_a_wrong_argument_names_the_nearest_right_one(tmp_path, arguments, message):
    ran = facestudy("protect", orl(1), "--out", tmp_path, *arguments)
    assert ran.status == 1
    assert message in ran.err


def test_the_default_surrogates_are_those_installed_and_are_named(tmp_path, monkeypatch):
    need_weights(MOBILEFACENET.weights)
    arguments = ["protect", orl(1), "--out", tmp_path, "--set", "steps=4"]
    assert "retouch against mobilefacenet and dlib" in facestudy(*arguments).err
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path / "none"))
    assert "retouch against dlib," in facestudy(*arguments).err
    assert "models pull mobilefacenet" in facestudy(*arguments, "--against", "mobilefacenet").err


def test_real_files_without_a_face_are_refused(tmp_path):
    folder = shared("data/formats")
    ran = facestudy("protect", folder, "--out", tmp_path, "--method", "pixelate")
    written = {path.name for path in tmp_path.iterdir()}
    assert {"portrait_1350px.png", "hopper.avif.png", "hopper_orientation_6.png"} <= written
    assert not written & {"DSCN0010.png", "pug.png", "arrow.png", "L_16__128x128.png"}
    assert "cannot be read" not in ran.err
