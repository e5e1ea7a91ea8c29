"""Who has arrived, whether they were here before, and giving them a slot and its trials."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils.crypto import constant_time_compare

from protection.files import hash_values
from studies.limits import spend_allowance
from studies.models import Rater, Study, Trial
from studies.rating.plan import plan_visit
from studies.rating.slots import find_free_slot, lock_study

ID = re.compile(r"[A-Za-z0-9][\w.@-]{0,199}", re.ASCII)
DAY_S = 24 * 3600


class Refusal(Exception):
    """Someone cannot go on. `step` names the screen that tells them why."""

    def __init__(self, step: str) -> None:
        self.step = step


@dataclass(frozen=True)
class Arrival:
    kind: str
    browser_secret: str
    recruit: str = ""
    link_secret: str = ""
    visitor: str = ""  # for the rate limit


def identify(
    study: Study, kind: str, parameters: Mapping[str, str], browser: str, visitor: str = ""
) -> Arrival:
    """Read the recruiter's ids from a link. `browser` is a secret that the browser made up."""
    contract = study.spec.recruiting.contract
    if kind != Rater.Kind.PERSON or not contract.id_parameter:
        return Arrival(kind, hash_values(browser), visitor=visitor)
    given = {name.lower(): value for name, value in parameters.items() if ID.fullmatch(value)}
    recruit = given.get(contract.id_parameter.lower(), "")
    invited = study.spec.recruiting.recruiter == "invitations"
    if not recruit or (invited and not study.invitations.filter(code=recruit).exists()):
        raise Refusal("bad_link")
    secrets = [given.get(name.lower()) for name in contract.secret_parameters]
    link_secret = hash_values(recruit, secrets) if secrets and all(secrets) else ""
    return Arrival(kind, hash_values(browser), recruit, link_secret, visitor)


def find_visit(study: Study, arrival: Arrival) -> Rater | None:
    raters = study.raters.filter(kind=arrival.kind, recruit=arrival.recruit)
    if not arrival.recruit:
        return raters.filter(browser_secret=arrival.browser_secret).first()
    rater = raters.first()
    if rater is None or constant_time_compare(rater.browser_secret, arrival.browser_secret):
        return rater
    if arrival.link_secret and constant_time_compare(rater.link_secret, arrival.link_secret):
        return rater
    raise Refusal("elsewhere")  # An id alone can be guessed.


def require_slot(study: Study, kind: str) -> int:
    if kind == Rater.Kind.PERSON and study.status != Study.Status.OPEN:
        raise Refusal("full" if study.status == Study.Status.CLOSED else "paused")
    slot = find_free_slot(study, kind)
    if slot is None:
        raise Refusal("full")
    return slot


@transaction.atomic
def join(study: Study, arrival: Arrival, screening: Sequence[str]) -> Rater:
    """Start the visit of someone who has consented. Asking twice gives the same visit."""
    study = lock_study(study)
    if rater := find_visit(study, arrival):
        return rater
    slot, recruiting = require_slot(study, arrival.kind), study.spec.recruiting
    anonymous = arrival.kind == Rater.Kind.PERSON and not arrival.recruit
    key = f"join/{study.link_key}/{arrival.visitor}"
    if anonymous and not spend_allowance(key, recruiting.address_limit, DAY_S):
        raise Refusal("limited")
    rater = Rater(
        study=study,
        kind=arrival.kind,
        recruit=arrival.recruit,
        link_secret=arrival.link_secret,
        browser_secret=arrival.browser_secret,
        screening=list(screening),
    )
    asked = zip(study.spec.screening, screening, strict=True)
    if all(answer in (question.accept or question.options) for question, answer in asked):
        rater.slot, rater.holds_slot = slot, True
        rater.save()
        create_trials(rater, slot)
    else:
        rater.status = rater.outcome = Rater.Status.SCREENED_OUT
        rater.save()
    return rater


def create_trials(rater: Rater, slot: int) -> None:
    study = rater.study
    plan = plan_visit(study.spec, study.design, slot)
    photos = {shown[0] for trial in plan for shown in (trial.reference, trial.first)}
    present = study.pictures.filter(photo__in=photos).exclude(file="")
    rows = present.values_list("photo", "condition", "pk")
    pictures = {(photo, condition): pk for photo, condition, pk in rows}
    plan = [
        trial
        for trial in plan
        if all(
            each in pictures for each in (trial.reference, trial.first, trial.second or trial.first)
        )
    ]
    Trial.objects.bulk_create(
        Trial(
            rater=rater,
            position=position,
            task=trial.task,
            kind=trial.kind,
            reference_id=pictures[trial.reference],
            first_id=pictures[trial.first],
            second_id=pictures[trial.second] if trial.second else None,
            expected=trial.expected,
        )
        for position, trial in enumerate(plan, 1)
    )
