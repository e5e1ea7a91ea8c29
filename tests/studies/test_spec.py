import pytest

from protection.errors import UserError
from studies.spec import StudySpec
from studies.spec.files import read_study_file
from tests.tools import copy_people, facestudy

CLEAN = """\
[photos]
folder = "people"
[recognizers]
against = ["dlib"]
[conditions.retouch]
steps = 8
[conditions.weak]
method = "fawkes"
mode = "low"
[tasks.preference]
trials = 4
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "My Study.toml").write_text(text, encoding=encoding)
    return read_study_file(tmp_path / "My Study.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[photos]", "[photo]", "photo: is not a known key. Did you mean 'photos'?"),
        ("folder =", "foldr =", "photos.foldr: is not a known key. Did you mean 'folder'?"),
        ('folder = "people"', "", "photos.folder: is missing."),
        (
            '["dlib"]',
            '["mobilefacnet"]',
            "against: 'mobilefacnet' is not a known recognizer. Did you mean 'mobilefacenet'?",
        ),
        (
            '["dlib"]',
            '["dlib"]\nheld_out = ["dlib"]',
            "recognizers.held_out: 'dlib' is optimized against",
        ),
        ("against =", "held_out =", "recognizers.against: is missing, but retouch needs it"),
        (
            "steps = 8",
            "stepz = 8",
            "conditions.retouch.stepz: is not a known key. Did you mean 'steps'?",
        ),
        (
            "steps = 8",
            "steps = -1",
            "conditions.retouch.steps: -1 is too small. The nearest valid value is 2.",
        ),
        ("steps = 8", 'steps = "many"', "conditions.retouch.steps: should be a valid integer"),
        (
            "conditions.retouch",
            "conditions.retuch",
            "'retuch' is not a known method. Did you mean 'retouch'?",
        ),
        (
            '"fawkes"',
            '"fawks"',
            "conditions.weak.method: 'fawks' is not a known method. Did you mean 'fawkes'?",
        ),
        (
            "method =",
            "metod =",
            "conditions.weak.metod: is not a known key. Did you mean 'method'?",
        ),
        ('"low"', '"lo"', "conditions.weak.mode: 'lo' is not valid. Did you mean 'low'?"),
        ("conditions.weak", "conditions.Original", "conditions.Original: is a reserved name."),
        ("trials = 4", "trials = 5", "tasks.preference.trials: 5 is odd"),
        (
            "trials = 4",
            'pairs = [["weak", "retuch"]]',
            "tasks.preference.pairs: 'retuch' is not a condition. Did you mean 'retouch'?",
        ),
        (
            "trials = 4",
            "[exclude]\nmin_gold_accuracy = 0.8",
            "exclude.min_gold_accuracy: needs a task with `gold",
        ),
        (
            "trials = 4",
            '[recruiting]\nrecruiter = "prolific"',
            "recruiting.complete.code: is missing.",
        ),
        (
            "trials = 4",
            '[recruiting.complete]\nurl = "javascript:x"',
            "should be an address that starts with https://",
        ),
        ("trials = 4", "trials = ", "is not valid TOML: Invalid value (at line 11"),
        ("[photos]", 'slug = "../x"\n[photos]', "The nearest valid value is 'x'."),
    ],
)
def test_a_wrong_file_names_the_key_the_problem_and_the_nearest_value(tmp_path, old, new, message):
    with pytest.raises(UserError) as error:
        read(tmp_path, CLEAN.replace(old, new))
    assert message in str(error.value)


def test_letter_case_a_byte_order_mark_and_a_bare_name_are_taken(tmp_path):
    typed = (
        CLEAN.replace("[photos]", "[Photos]").replace('"low"', '"Low"').replace("steps", "Steps")
    )
    typed = typed.replace('["dlib"]', '"DLIB"').replace('"fawkes"', '"Fawkes"')
    assert read(tmp_path, typed, "utf-8-sig") == read(tmp_path, CLEAN)


def test_stored_settings_hold_every_default_and_read_back_the_same(tmp_path):
    spec = read(tmp_path, CLEAN)
    stored = spec.model_dump(mode="json")
    assert (spec.slug, stored["conditions"]["retouch"]["settings"]["strength"]) == ("my-study", 1)
    assert StudySpec.model_validate(stored) == spec


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"people"', '"peple"', "peple does not exist. Did you mean 'people'?"),
        ('["dlib"]', '["facenet"]', "Run `facestudy models pull facenet`"),
        ("trials = 4", '[display]\nlanguage = "fr"', "no translation into 'fr'"),
        ('folder = "people"', 'folder = "people"\npeople = 9', "The nearest valid value is 3."),
        (
            "trials = 4",
            "trials = 40",
            "tasks.preference.trials: 40 would show a rater a photo twice",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_any_protection(
    db, tmp_path, monkeypatch, old, new, message
):
    monkeypatch.setenv("FACESTUDY_MODELS", str(tmp_path / "none"))
    copy_people(tmp_path / "people", 3, 2)
    (tmp_path / "study.toml").write_text(CLEAN.replace(old, new))
    ran = facestudy("run", tmp_path / "study.toml")
    assert ran.status == 1
    assert message in ran.err
    assert "Protecting" not in ran.err
