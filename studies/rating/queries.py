"""The queries of every trial, in plain SQL. Compiling one in the ORM costs ten times its run."""

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone

PLACES = {1: "reference_id", 2: "first_id", 3: "second_id"}


class Asked(NamedTuple):
    pk: int
    task: str


def select(sql: str, *values: int | str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


def stamp_now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def find_rater(token: str) -> int | None:
    rows = select("SELECT id FROM studies_rater WHERE token = %s", token)
    return rows[0][0] if rows else None


def find_photo(rater: int, position: int, place: int) -> str:
    """Give the file of a photo that a rater under way may see, or nothing."""
    rows = select(
        "SELECT picture.file FROM studies_trial trial"
        " JOIN studies_rater rater ON rater.id = trial.rater_id"
        f" JOIN studies_picture picture ON picture.id = trial.{PLACES[place]}"
        " WHERE rater.id = %s AND position = %s AND NOT skipped"
        " AND status IN ('active', 'abandoned')",
        rater,
        position,
    )
    return rows[0][0] if rows else ""


def find_trials(rater: int, positions: Sequence[int]) -> dict[int, Asked]:
    rows = select(
        "SELECT position, id, task FROM studies_trial"
        " WHERE rater_id = %s AND position BETWEEN %s AND %s",
        rater,
        min(positions, default=0),
        max(positions, default=0),
    )
    return {position: Asked(pk, task) for position, pk, task in rows}


def asks_confidence(rater: int) -> bool:
    rows = select(
        "SELECT settings FROM studies_study study"
        " JOIN studies_rater rater ON rater.study_id = study.id WHERE rater.id = %s",
        rater,
    )
    return any(read_confidence(settings) for (settings,) in rows)


@functools.lru_cache(32)
def read_confidence(settings: str) -> bool:
    return json.loads(settings)["tasks"]["identification"]["confidence"]


def insert_answers(rows: Sequence[tuple[int, str, int | None, int, int]]) -> None:
    now = stamp_now()
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO studies_answer (trial_id, choice, confidence, response_ms, shown_px,"
            " stored_at) VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
            [(*row, now) for row in rows],
        )


def touch_active(rater: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE studies_rater SET seen_at = %s WHERE id = %s AND status = 'active'",
            [stamp_now(), rater],
        )
        return bool(cursor.rowcount)
