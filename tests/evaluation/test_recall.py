import json
import shutil
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from evaluation.machines import embedding
from evaluation.machines.intervals import estimate_over_people
from evaluation.machines.ranks import Embedded, rank_mates
from evaluation.output.findings import state_machines
from evaluation.output.layout import select
from protection.photos import read_photo
from protection.recognizers import FACENET, MOBILEFACENET
from tests.tools import copy_people, facestudy, need_weights, orl, shared


def recall(*arguments):
    ran = facestudy("recall", *arguments, "--format", "json")
    return ran, json.loads(ran.out)


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(1, 5))
def test_ranks_equal_those_of_a_plain_sort(seed, size, k):
    random = np.random.default_rng(seed)
    people, photos = random.integers(-1, 4, size), np.arange(size)
    gallery = Embedded(random.normal(size=(size, 8)), people, photos)
    known = people >= 0
    queries = Embedded(random.normal(size=(known.sum(), 8)), people[known], photos[known])
    hits, mates, nearer, last = [], [], [], []
    for vector, person, photo in zip(queries.vectors, queries.people, queries.photos, strict=True):
        found = [people[n] == person for n in np.argsort(-gallery.vectors @ vector) if n != photo]
        if any(found):
            hits.append(any(found[:k]))
            last.append(any(found[-k:]))
            mates.append(sum(found[:k]) / sum(found))
            nearer.append(found.index(True) / len(found))
    ranks = rank_mates(queries, gallery)
    assert ranks.recall("any", k).tolist() == hits
    assert ranks.found_farthest(k).tolist() == last
    assert ranks.recall("mate", k).tolist() == pytest.approx(mates)
    assert ranks.percentage("any").tolist() == pytest.approx(nearer)


def test_identical_photos_are_found_by_chance_only():
    blank = Embedded(np.ones((400, 4)) / 2, np.arange(400) // 2, np.arange(400))
    assert rank_mates(blank, blank).recall("any", 40).mean() == pytest.approx(0.1, abs=0.01)


def test_more_photos_of_the_same_people_do_not_narrow_the_interval():
    hits, people = np.array([1.0, 0] * 5), np.arange(10)
    once = estimate_over_people(hits, people, 0.95, share=True)
    often = estimate_over_people(np.tile(hits, 50), np.tile(people, 50), 0.95, share=True)
    assert (often["low"], often["high"]) == pytest.approx((once["low"], once["high"]))


def test_another_tools_output_is_matched_by_stem_and_an_undetected_face_is_counted(tmp_path):
    people, tool = copy_people(tmp_path / "people", 5, 3), tmp_path / "tool"
    for person in 1, 2:
        (tool / f"s0{person}").mkdir(parents=True)
        Image.open(orl(person)).save(tool / f"s0{person}" / "01_cloaked.JPG", quality=95)
        Image.new("L", (92, 112), 128).save(tool / f"s0{person}" / "02.png")
    ran, tables = recall(people, tool, "--held-out", "dlib", "--recognizers", "dlib", "--quality")
    assert ran.status == 0
    rows = select(tables["recall"], protocol="any", context="protected_query", k=1)
    facts = [(r["condition"], r["photos"], r["gallery"], r["undetected"]) for r in rows]
    assert facts == [("original", 4, 14, 0), ("tool", 4, 14, 2)]
    assert rows[0]["estimate"] == 1
    assert 0.5 <= rows[1]["estimate"] < 1
    [other] = select(
        tables["recall"], condition="tool", protocol="any", context="original_query", k=1
    )
    assert (other["photos"], other["gallery"]) == (6, 13)  # No original of theirs is in it.
    assert len(tables["recall"]) == 2 * 2 * 2 * 6
    assert [row["estimate"] for row in tables["transfer_recall"]] == [
        row["estimate"] for row in select(tables["recall"], k=10)
    ]
    assert [row["measure"] for row in tables["quality"]] == ["lpips", "ssim", "psnr"]


def test_missing_photos_are_counted_and_originals_can_stand_in(tmp_path):
    people, tool = copy_people(tmp_path / "people", 8, 2), tmp_path / "tool" / "s01"
    tool.mkdir(parents=True)
    for photo in 1, 2:
        Image.open(orl(30, photo)).save(tool / f"0{photo}.png")
    for rule, photos, found in ("skip", 2, 0), ("original", 16, 14 / 16):
        tables = recall(people, tool.parent, "--recognizers", "dlib", "--missing", rule)[1]
        row = select(tables["recall"], condition="tool", context="protected_query", k=1)[0]
        assert (row["photos"], row["missing"], row["estimate"]) == (photos, 14, found)
        assert select(tables["linking"], condition="tool")[0]["estimate"] == 1


def test_the_findings_name_a_search_that_beats_the_usual_one(tmp_path):
    people, tool = copy_people(tmp_path / "people", 20, 2), tmp_path / "tool"
    for person, photo in product(range(1, 21), (1, 2)):  # Each becomes one other person.
        (tool / f"s{person:02}").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(orl(person + 20, photo), tool / f"s{person:02}" / f"0{photo}.png")
    tables = recall(people, tool, "--recognizers", "dlib", "--held-out", "dlib")[1]
    [warning] = [each for each in state_machines(tables, 0.95, {}) if "instead" in each]
    assert warning.startswith("Searching among protected photos instead, dlib (held out) found")
    assert warning.endswith("of tool photos.")


def test_processing_before_the_attack_changes_what_is_found_and_is_named(tmp_path):
    people = copy_people(tmp_path / "people", 8, 2)
    harsh = ["--scale", 0.5, "--blur", 3, "--jpeg", 5]
    [plain, processed] = (
        recall(people, "--recognizers", "dlib", *each)[1]["recall"][0] for each in ([], harsh)
    )
    assert processed["estimate"] < 0.6 < plain["estimate"]
    assert processed["processing"] == "downscaling to 50%, then a blur of 3 px, then JPEG 5"


def test_embeddings_are_cached_by_content(tmp_path, monkeypatch):
    people, read = copy_people(tmp_path / "people", 3, 2), []
    monkeypatch.setenv("FACESTUDY_CACHE", str(tmp_path / "cache"))
    expected = recall(people, "--recognizers", "dlib")[1]
    monkeypatch.setattr(embedding, "read_photo", lambda path: read.append(path) or read_photo(path))
    moved = people.rename(tmp_path / "moved")
    assert (recall(moved, "--recognizers", "dlib")[1], read) == (expected, [])
    shutil.copyfile(orl(9), moved / "s01" / "01.png")
    recall(moved, "--recognizers", "dlib")
    assert read == [moved / "s01/01.png"]
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0


def test_no_transfer_is_claimed_unless_a_recognizer_is_held_out(tmp_path):
    people = copy_people(tmp_path / "people", 3, 2)
    assert recall(people, "--recognizers", "dlib")[1]["transfer_recall"] == []


def test_a_copy_of_a_query_is_kept_out_of_its_gallery(tmp_path):
    people = copy_people(tmp_path / "people", 3, 2)
    shutil.copyfile(orl(1), people / "s01" / "again.png")
    ran, tables = recall(people, "--recognizers", "dlib")
    assert (ran.status, tables["recall"][0]["photos"]) == (1, 6)
    assert "again.png: is a copy of" in ran.err


def test_confounders_join_the_gallery_and_are_never_queries(tmp_path):
    people, others = copy_people(tmp_path / "people", 3, 2), tmp_path / "others"
    others.mkdir()
    for photo in 1, 2:
        shutil.copyfile(orl(9, photo), others / f"{photo}.png")
    row = recall(people, "--confounders", others, "--recognizers", "dlib")[1]["recall"][0]
    assert (row["photos"], row["gallery"]) == (6, 7)
    assert "other people" in facestudy("recall", people, "--confounders", people).err
    assert "needs a folder for each person" in facestudy("recall", others).err


def test_all_three_recognizers_find_unprotected_lfw_people(tmp_path):
    need_weights(MOBILEFACENET.weights, FACENET.weights)
    for person in sorted(shared("data/lfw/people").iterdir())[:25]:
        (tmp_path / person.name).symlink_to(person)
    rows = select(
        recall(tmp_path, "--recognizers", "dlib,mobilefacenet,facenet")[1]["recall"],
        protocol="any",
        context="protected_query",
        k=1,
    )
    assert [row["recognizer"] for row in rows] == ["dlib", "mobilefacenet", "facenet"]
    assert min(row["estimate"] for row in rows) > 0.97
