import io
import stat
import unicodedata
import zipfile

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from protection.errors import UserError
from studies.models import PhotoSet
from studies.photosets import archives
from tests.studies.researchers import list_faces, make_zip, work
from tests.tools import orl


def list_names(content):
    with archives.open_archive(io.BytesIO(content)) as archive:
        return [str(name) for name in archives.list_members(archive)]


def patch_directory(content, offset, value):
    """Change a field of the first entry in the zip's central directory."""
    place = content.index(b"PK\x01\x02") + offset
    return content[:place] + value + content[place + len(value) :]


def send_table(researcher, text, name="groups.csv"):
    body = encode_multipart(BOUNDARY, {"table": SimpleUploadedFile(name, text.encode())})
    return researcher.script.put("/api/photosets/orl/attributes/", body, MULTIPART_CONTENT)


def test_a_set_shows_its_people_and_faces_and_why_photos_failed(ada):
    Image.new("RGB", (92, 112), "blue").save(blank := io.BytesIO(), "PNG")
    bad = {
        "s01/junk.jpg": b"junk",
        "s02/blue.png": blank.getvalue(),
        "s03/z.png": orl(1).read_bytes(),
    }
    photo_set = ada.upload(list_faces() | bad, source="AT&T <b>", consent="For research")
    facts = ada.get("photosets/orl/")
    assert [facts[key] for key in ("ready", "people", "faces", "failed")] == [True, 3, 6, 3]
    failed = ada.get("photosets/orl/photos/?failed=true")["results"]
    assert {row["name"]: row["problem"] for row in failed} == {
        "s01/junk.jpg": "cannot be read: it is not a photo in a known format",
        "s02/blue.png": "no face found",
        "s03/z.png": "is a copy of s01/1.png",
    }
    assert ada.get("photosets/orl/people/")["results"][0] == {
        "person": "s01",
        "photos": 3,
        "faces": 2,
    }
    first = ada.get("photosets/orl/photos/?person=s02")["results"][0]
    assert Image.open(io.BytesIO(ada.get(f"photosets/orl/photos/{first['id']}/"))).size == (
        160,
        160,
    )
    page = ada.browser.get("/photos/orl/").text
    assert (page.count("<img"), "AT&amp;T &lt;b&gt;" in page) == (6, True)
    assert "No face found" in ada.browser.get("/photos/orl/?show=failed").text
    assert not photo_set.archive.exists()
    ada.browser.post("/photos/orl/describe/", {"name": "ORL", "source": "", "consent": "Given"})
    assert ada.call("patch", "photosets/orl/", {"source": "AT&T"}).json()["consent"] == "Given"


@pytest.mark.parametrize(
    "names",
    [
        ["José/1.JPG", "李/1.jpeg"],
        ["Study/my photos/José/1.JPG", "Study/my photos/李/1.jpeg", "Study/README.txt"],
        ["x/José/1.JPG", "x/李/1.jpeg", "__MACOSX/x/李/._1.jpeg", "x/.DS_Store", "x/李/Thumbs.db"],
        ["x\\José\\1.JPG", "x\\李\\1.jpeg"],
        ["./x/", unicodedata.normalize("NFD", "./x/José/1.JPG"), "./x/李/1.jpeg"],
    ],
)
def test_zips_as_people_make_them_give_the_same_set(names):
    assert list_names(make_zip(dict.fromkeys(names, b""))) == ["José/1.JPG", "李/1.jpeg"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_are_read_whether_or_not_the_zip_marks_them_as_utf8(encoding):
    spelled = "José".encode(encoding)
    content = make_zip({f"{'Q' * len(spelled)}/1.jpg": b"", "b/1.jpg": b""})
    assert list_names(content.replace(b"Q" * len(spelled), spelled)) == ["José/1.jpg", "b/1.jpg"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"not a zip", "not a zip"),
        (make_zip({"a/1.jpg": b"x" * 99})[:-30], "cut off"),
        (make_zip({"notes.txt": b""}), "holds no photos"),
        (make_zip({"../escape.jpg": b""}), "outside"),
        (make_zip({"a/..\\..\\escape.jpg": b""}), "outside"),
        (make_zip({"/escape.jpg": b""}), "outside"),
        (make_zip({"C:\\escape.jpg": b""}), "outside"),
        (make_zip({"a/" * 11 + "1.jpg": b""}), "folders deep"),
        (make_zip({"é" * 150 + ".jpg": b""}), "too long a name"),
        (make_zip({"a/1.jpg": b"", "a//1.jpg": b""}), "twice"),
        (make_zip({"a/1.jpg": b""}, zipfile.ZIP_BZIP2), "unusual way"),
        (patch_directory(make_zip({"a/1.jpg": b""}), 8, b"\x01"), "has a password"),
        (patch_directory(make_zip({"a/1.jpg": b""}), 24, b"\x00\x00\x00\x40"), "larger than 200"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_and_leaves_nothing(ada, content, reason):
    before = set(settings.HOME.rglob("*.*"))
    reply = ada.send_zip(content)
    assert (reply.status_code, reason in reply.json()["detail"]) == (400, True)
    assert (PhotoSet.objects.count(), set(settings.HOME.rglob("*.*"))) == (0, before)


def test_archives_past_the_limits_are_refused_before_they_are_read(ada):
    many = make_zip({f"{n}.jpg": b"" for n in range(archives.MAX_PHOTOS + 1)}, zipfile.ZIP_STORED)
    assert "Up to 50,000 photos" in ada.send_zip(many).json()["detail"]
    huge = ada.script.post("/api/photosets/", CONTENT_LENGTH=str(archives.MAX_ARCHIVE_BYTES + 1))
    assert "too large" in huge.json()["detail"]


@given(
    st.lists(st.lists(st.sampled_from(["..", ".", "", "a", "b", "C:", "\\", "..\\"]), max_size=4))
)
def test_no_name_leads_out_of_the_sets_folder(paths):
    content = make_zip({"/".join([*parts, "1.jpg"]): b"" for parts in paths})
    try:
        names = list_names(content)
    except UserError as error:
        assert any(word in str(error) for word in ("outside", "twice", "no photos"))
    else:
        folder = settings.PHOTO_SETS.resolve() / "set"
        assert all(folder in (folder / name).resolve().parents for name in names)


def test_a_link_becomes_a_plain_file_and_a_false_size_unpacks_no_further(ada, tmp_path):
    (target := tmp_path / "private.png").write_bytes(orl(9).read_bytes())
    link = zipfile.ZipInfo("s01/link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    content = make_zip({"s01/bomb.png": bytes(10**7), link: str(target), **list_faces(2)})
    ada.send_zip(patch_directory(content, 24, b"\x10\x00\x00\x00"))
    work()
    folder = ada.user.photo_sets.get().folder
    assert {
        r["name"]: r["problem"][:14] for r in ada.get("photosets/orl/photos/?failed=1")["results"]
    } == {
        "s01/bomb.png": "is damaged in ",
        "s01/link.png": "cannot be read",
    }
    assert not (folder / "s01/link.png").is_symlink()
    assert not (folder / "s01/bomb.png").exists()


def test_sets_of_one_name_get_their_own_folders(ada, ben):
    sets = [each.upload(list_faces(1, n), "顔") for n, each in enumerate((ada, ben), 1)]
    assert [(each.slug, each.name) for each in sets] == [("photos", "顔"), ("photos-2", "顔")]
    assert "In no folder 2" in ben.browser.get("/photos/photos-2/").text


def test_a_table_of_attributes_gives_results_by_group(ada):
    ada.upload(list_faces(4))
    refused = send_table(ada, "name,group\ns01,a\n").json()["detail"]
    assert refused.startswith("groups.csv needs a column 'person'")
    assert send_table(ada, "Person;Group\ns01;=a\ns02;b\ns03;=a\ns04;b\n").status_code == 200
    study = ada.prepare(photos={"folder": "orl", "attributes": "orl.csv"})
    assert study.measurement.attributes == ada.get("photosets/orl/attributes/")
    assert study.measurement.attributes["s01"] == {"group": "=a"}
    ada.call("delete", "photosets/orl/people/s01/")
    assert "s01" not in (settings.PHOTO_SETS / "orl.csv").read_text()
