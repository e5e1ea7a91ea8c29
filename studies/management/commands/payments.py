import re
from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal
from pathlib import Path
from typing import Any

from studies.management import base
from studies.reporting.payments import write_payment_lists


def read_amount(text: str) -> Decimal:
    # A bare 50 could mean pence, which would pay a hundred times too much.
    if not re.fullmatch(r"\d{1,4}[.,]\d\d", text):
        raise ArgumentTypeError("give pounds or dollars with two decimals, such as 0.50")
    return Decimal(text.replace(",", "."))


class Command(base.Command):
    help = "Write the recruiters' ids to approve and to review, and a list of bonuses."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--bonus", type=read_amount, metavar="0.50", help="for each approved")

    def handle(self, *, slug: str, out: Path, bonus: Decimal | None, **options: Any) -> None:
        approved, review = write_payment_lists(base.find_study(slug), out, bonus)
        print(f"{out / 'approve.txt'}: {approved} to approve")
        print(f"{out / 'review.csv'}: {review} to review")
        if bonus:
            print(f"{out / 'bonus.csv'}: {approved} x {bonus} = {approved * bonus} in bonuses")
