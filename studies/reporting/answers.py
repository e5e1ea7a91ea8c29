"""A study's stored answers as a table, one row an answer."""

import pandas as pd

from evaluation.people.answers import ATTRIBUTE
from studies.models import Answer, Study, Trial

STORED = {
    "rater": "trial__rater__pseudonym",
    "task": "trial__task",
    "trial": "trial__position",
    "kind": "trial__kind",
    "expected": "trial__expected",
    "reference_id": "trial__reference",
    "first_id": "trial__first",
    "second_id": "trial__second",
    "given": "choice",
    "confidence": "confidence",
    "response_ms": "response_ms",
    "shown_px": "shown_px",
    "stored_at": "stored_at",
}
COLUMNS = [
    *["rater", "task", "trial", "kind", "item", "stimulus", "reference"],
    *["left", "right", "choice", "condition", "same_person", "answer", "confidence", "expected"],
    *["response_ms", "shown_px", "stored_at"],
]


def collect_answers(study: Study, kind: str) -> pd.DataFrame:
    stored = Answer.objects.filter(trial__rater__study=study, trial__rater__kind=kind)
    rows = stored.order_by("trial__rater", "trial__position").values_list(*STORED.values())
    frame = pd.DataFrame(list(rows), columns=list(STORED))
    pictures = pd.DataFrame(study.pictures.values("id", "person", "photo", "condition"))

    def look_up(role: str, field: str) -> pd.Series:
        names = dict(zip(pictures.get("id", []), pictures.get(field, []), strict=True))
        return frame[f"{role}_id"].map(names).fillna("").astype(str)

    voted = frame["task"] == Trial.Task.PREFERENCE
    item = look_up("first", "person")
    same = (item == look_up("reference", "person")).map({True: "yes", False: "no"})
    frame = frame.assign(
        item=item,
        stimulus=look_up("first", "photo"),
        reference=look_up("reference", "photo"),
        left=look_up("first", "condition").where(voted, ""),
        right=look_up("second", "condition"),
        choice=frame["given"].where(voted, ""),
        condition=look_up("first", "condition").mask(voted, ""),
        same_person=same.mask(voted, ""),
        answer=frame["given"].mask(voted, ""),
        confidence=frame["confidence"].astype(float),
        stored_at=[moment.isoformat(timespec="milliseconds") for moment in frame["stored_at"]],
    )[COLUMNS]
    for name, values in pd.DataFrame(study.measurement.attributes).iterrows():
        frame[f"{ATTRIBUTE}{name}"] = item.map(values).fillna("")
    return frame
