"""Who to pay. These lists alone hold recruiters' ids, and they move no money."""

from decimal import Decimal
from pathlib import Path

from evaluation.output.spreadsheet import render_rows, write_csv
from protection.errors import UserError
from studies.models import Rater, Study
from studies.rating.slots import abandon_idle
from studies.rating.visits import count_failed_checks
from studies.reporting.raters import count_minutes

REVIEW_COLUMNS = ("id", "status", "outcome", "answers", "failed_attention", "minutes")


def write_payment_lists(study: Study, out: Path, bonus: Decimal | None) -> tuple[int, int]:
    """Say how many are to approve and to review. Exclusion from the analysis plays no part."""
    if not study.spec.recruiting.contract.id_parameter:
        raise UserError(f"'{study.slug}' has an open link, so its raters have no ids to pay.")
    abandon_idle(study)
    approved, review = [], []
    for rater in study.raters.filter(kind=Rater.Kind.PERSON).order_by("recruit"):
        if rater.outcome == "complete":
            approved.append(rater.recruit)
        else:
            answers = rater.trials.filter(answer__isnull=False).count()
            failed = count_failed_checks(rater)
            facts = rater.status, rater.outcome, answers, failed, count_minutes(rater)
            review.append(dict(zip(REVIEW_COLUMNS, [rater.recruit, *facts], strict=True)))
    out.mkdir(parents=True, exist_ok=True)
    (out / "approve.txt").write_text("".join(f"{recruit}\n" for recruit in approved))
    write_csv(render_rows(review, REVIEW_COLUMNS), out / "review.csv")
    if bonus:
        (out / "bonus.csv").write_text("".join(f"{recruit},{bonus:.2f}\n" for recruit in approved))
    return len(approved), len(review)
