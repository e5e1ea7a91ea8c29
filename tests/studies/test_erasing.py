from django.conf import settings

from studies.models import Answer, Picture, Study
from tests.studies.raters import Visitor
from tests.studies.researchers import SETTINGS, list_faces, work
from tests.tools import orl


def list_files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_removing_a_person_erases_all_that_came_from_their_face_and_the_study_goes_on(ada):
    photo_set = ada.upload(list_faces(4))
    tool = ada.upload(
        {name.replace(".png", "_cloaked.png"): b for name, b in list_faces(4).items()}, "tool"
    )
    study = ada.prepare(conditions={"blur": {}, "other": {"folder": "tool"}})
    clone = Study.objects.get(slug=ada.call("post", "studies/pilot/clone/").json()["slug"])
    Visitor(study).take_part()
    midway = Visitor(study)
    asked, answers = len(midway.join()["trials"]), Answer.objects.count()
    folders = photo_set.folder, tool.folder, study.folder, clone.folder
    theirs = {path for folder in folders for path in list_files(folder) if "s01" in path.parts}
    theirs |= {p.path for p in Picture.objects.filter(person="s01")}
    theirs |= {p.thumbnail for each in (photo_set, tool) for p in each.photos.filter(person="s01")}
    theirs |= list_files(study.folder / "embeddings")
    before = list_files(settings.PHOTO_SETS) | list_files(study.folder) | list_files(clone.folder)

    first = photo_set.photos.filter(person="s01").first()
    assert "Remove s01?" in ada.browser.get(f"/photos/orl/erase/{first.pk}/").text
    ada.browser.post(f"/photos/orl/erase/{first.pk}/")

    assert {path for path in before if not path.exists()} == theirs
    assert {path.parts[len(settings.HOME.parts) + 1] for path in theirs} == {
        *("orl", "orl.faces", "tool", "tool.faces", "pilot", clone.slug)
    }
    assert {row["person"] for row in ada.get("studies/pilot/gallery/")["results"]} == {
        "s02",
        "s03",
        "s04",
    }
    assert (
        ada.call(
            "get", "studies/pilot/gallery/photo.png?photo=s01/1.png&condition=original"
        ).status_code
        == 404
    )
    assert Answer.objects.count() == answers
    for rater, visit in (midway, midway.arrive()), (new := Visitor(study), new.join()):
        assert 0 < len(visit["trials"]) < asked
        for trial in visit["trials"]:
            assert rater.send("get", f"trials/{trial['trial']}/photos/2").status_code == 200
        rater.answer()
        assert rater.finish().json()["step"] == "complete"
    assert ada.get("studies/pilot/results/")["tables"]["preference"][0]["raters"] == 3
    assert "1 of the people pictured was removed" in ada.browser.get("/studies/pilot/").text


def test_a_study_that_is_not_launched_is_protected_again_without_them(ada):
    ada.upload()
    study = ada.prepare(launch=False)
    assert ada.call("delete", "photosets/orl/people/s04/").status_code == 404
    assert ada.call("delete", "photosets/orl/people/s03/").status_code == 204
    assert ada.get("studies/pilot/")["status"] == "draft"
    assert {path.parent.name for path in list_files(study.folder)} == {"s01", "s02"}
    ada.call("post", "studies/pilot/protect/")
    assert "A job is working" in ada.call("delete", "photosets/orl/people/s02/").json()["detail"]
    work()
    assert set(study.pictures.values_list("person", flat=True)) == {"s01", "s02"}


def test_a_confounder_is_removed_with_the_embeddings_and_no_picture(ada):
    ada.upload()
    others = ada.upload({"a.png": list_faces(1, 9)["s09/1.png"]}, "others")
    study = ada.prepare(photos={"folder": "orl", "confounders": "others"})
    shown = list_files(study.folder / "shown")
    assert (
        ada.call("delete", f"photosets/others/photos/{others.photos.get().pk}/").status_code == 204
    )
    assert list_files(others.folder) | list_files(study.folder / "embeddings") == set()
    assert list_files(study.folder / "shown") == shown


def test_removing_a_decoy_erases_the_photos_that_their_face_may_be_blended_into(ada):
    ada.upload(list_faces(4))
    decoys = ada.upload({f"{n}.png": orl(n).read_bytes() for n in (8, 9)}, "decoys")
    conditions = {"pixelate": {}, "anonymize": {}, "blur": {"after": "anonymize"}}
    study = ada.prepare(photos={"folder": "orl", "decoys": "decoys"}, conditions=conditions)
    ada.call("delete", f"photosets/decoys/photos/{decoys.photos.first().pk}/")
    kept = study.pictures.exclude(file="")
    assert {picture.condition for picture in kept} == {"original", "pixelate"}
    assert len(list_files(study.folder / "shown")) == kept.count()
    assert [path.name[:8] for path in (study.folder / "protected").iterdir()] == ["pixelate"]
    rater = Visitor(study)
    rater.join(), rater.answer()
    assert rater.finish().json()["step"] == "complete"


def test_deleting_a_set_closes_its_study_and_keeps_the_answers(ada):
    ada.upload()
    study = ada.prepare()
    draft = ada.create(slug="draft").json()
    Visitor(study).take_part()
    assert "Confirm with the slug" in ada.browser.post("/photos/orl/erase/").text
    ada.browser.post("/photos/orl/erase/", {"confirm": "orl"})
    assert list_files(settings.PHOTO_SETS) | list_files(study.folder) == set()
    assert ada.get("studies/pilot/")["status"] == "closed"
    assert "photos are deleted" in ada.call("post", "studies/pilot/open/").json()["detail"]
    assert ada.get("studies/pilot/raters/")["results"][0]["included"]
    assert "not one of your photo sets" in ada.browser.get(draft["links"]["page"]).text


def test_a_deleted_sets_slug_gives_no_way_into_someone_elses_photos(ada, ben):
    ada.upload()
    ada.create()
    ada.call("delete", "photosets/orl/")
    assert ben.upload().slug == "orl"
    assert (
        "not one of your photo sets" in ada.call("post", "studies/pilot/protect/").json()["detail"]
    )
    assert "Photos to protect" not in ada.browser.get("/studies/pilot/").text


def test_an_editor_cannot_erase_the_owners_photos_by_calling_them_a_tools_output(ada, ben):
    hers = ada.upload()
    ada.create()
    ada.share(Study.objects.get(), ben, "editor")
    ben.upload(name="his")
    swapped = SETTINGS | {"photos": {"folder": "his"}, "conditions": {"tool": {"folder": "orl"}}}
    assert ben.call("put", "studies/pilot/", {"settings": swapped}).status_code == 200
    assert ben.call("delete", "photosets/his/").status_code == 204
    assert len(list_files(hers.folder)) == 6


def test_deleting_a_study_that_people_took_part_in_needs_its_slug(ada):
    photo_set = ada.upload()
    study = ada.prepare()
    Visitor(study).take_part()
    assert "People have taken part" in ada.call("delete", "studies/pilot/").json()["detail"]
    assert "1 person has" in ada.browser.post("/studies/pilot/delete/", {"confirm": "no"}).text
    assert ada.call("delete", "studies/pilot/?confirm=pilot").status_code == 204
    assert (Study.objects.count(), Answer.objects.count(), study.folder.exists()) == (0, 0, False)
    assert len(list_files(photo_set.folder)) == 6
