from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal
from pathlib import Path
from typing import Any

from protection.errors import UserError
from studies.management import base
from studies.reporting.payments import list_payments, read_bonus, write_payment_lists


def read_amount(text: str) -> Decimal:
    try:
        return read_bonus(text)
    except UserError as error:
        raise ArgumentTypeError(error) from None


class Command(base.Command):
    help = "Write the recruiters' ids to approve and to review, and a list of bonuses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--bonus", type=read_amount, metavar="0.50", help="for each approved")

    def handle(self, *, slug: str, out: Path, bonus: Decimal | None, **options: Any) -> None:
        payments = list_payments(base.find_study(slug))
        write_payment_lists(payments, out, bonus)
        approved, review = len(payments.approved), len(payments.review)
        print(f"{out / 'approve.txt'}: {approved} to approve")
        print(f"{out / 'review.csv'}: {review} to review")
        if bonus:
            print(f"{out / 'bonus.csv'}: {approved} x {bonus} = {approved * bonus} in bonuses")
