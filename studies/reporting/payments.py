"""Who to pay. These lists alone hold recruiters' ids, and they move no money."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from django.db.models import Count, F, Q

from evaluation import Row
from evaluation.output.spreadsheet import render_rows, write_csv
from protection.errors import UserError
from studies.models import Rater, Study, Trial
from studies.rating.slots import abandon_idle
from studies.reporting.raters import count_minutes

REVIEW_COLUMNS = ("id", "status", "outcome", "answers", "failed_attention", "minutes")


@dataclass(frozen=True)
class Payments:
    approved: list[str]
    review: list[Row]


def read_bonus(text: str) -> Decimal:
    # A bare 50 could mean pence, which would pay a hundred times too much.
    if not re.fullmatch(r"\d{1,4}[.,]\d\d", text):
        raise UserError("Give the bonus in pounds or dollars with two decimals, such as 0.50.")
    return Decimal(text.replace(",", "."))


def list_payments(study: Study) -> Payments:
    """Exclusion from the analysis plays no part."""
    if not study.spec.recruiting.contract.id_parameter:
        raise UserError(f"'{study.slug}' has an open link, so its raters have no ids to pay.")
    abandon_idle(study)
    checks = Q(trials__kind=Trial.Kind.ATTENTION)
    right = Q(trials__answer__choice=F("trials__expected"))
    people = study.raters.filter(kind=Rater.Kind.PERSON).annotate(
        answers=Count("trials__answer"),
        failed=Count("trials__answer", filter=checks) - Count("trials", filter=checks & right),
    )
    payments = Payments([], [])
    for rater in people.order_by("recruit"):
        if rater.outcome == "complete":
            payments.approved.append(rater.recruit)
        else:
            facts = rater.status, rater.outcome, rater.answers, rater.failed, count_minutes(rater)
            payments.review.append(dict(zip(REVIEW_COLUMNS, [rater.recruit, *facts], strict=True)))
    return payments


def write_payment_lists(payments: Payments, out: Path, bonus: Decimal | None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / "approve.txt").write_text("".join(f"{each}\n" for each in payments.approved))
    write_csv(render_rows(payments.review, REVIEW_COLUMNS), out / "review.csv")
    if bonus:
        lines = (f"{each},{bonus:.2f}\n" for each in payments.approved)
        (out / "bonus.csv").write_text("".join(lines))
