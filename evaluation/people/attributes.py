"""A table that describes the people pictured, for results by group."""

from collections.abc import Collection
from pathlib import Path

from evaluation.people.sheets import read_sheet, tidy_name, unify_spelling
from protection.errors import UserError, suggest
from protection.progress import say

MAX_VALUES = 100


def read_attributes(path: Path, people: Collection[str]) -> dict[str, dict[str, str]]:
    """Give each person's attributes. Rows about people who are not in the set are passed over."""
    sheet = read_sheet(path, lambda names: "person" in names and len(names) > 1)
    if "person" not in sheet or not sheet.columns.is_unique or len(sheet.columns) < 2:
        raise UserError(
            f"{path} needs a column 'person' and one for each attribute, each named once."
        )
    names = [name for name in sheet.columns if name != "person"]
    for name in names:
        unify_spelling(sheet, [name])
    folders = {simplify(person): person for person in people}
    attributes: dict[str, dict[str, str]] = {}
    for row, values in sheet.to_dict("index").items():
        typed = values.pop("person")
        person = typed if typed in people else folders.get(simplify(typed))
        if person and attributes.setdefault(person, values) != values:
            raise UserError(f"{path}, row {row}: '{typed}' is described twice, differently.")
    if not attributes:
        raise UserError(f"{path} names nobody in the photo set. {suggest('', sorted(people))}")
    if missing := sorted(set(people) - set(attributes)):
        say(f"{path} lacks {len(missing)} people, such as {missing[0]}. They are in no group.")
    for name in names:
        require_few_values(name, len({values[name] for values in attributes.values()}))
    return attributes


def simplify(name: str) -> str:
    """A spreadsheet turns the folder 007 into 7, and people type a space for an underscore."""
    return tidy_name(name).lstrip("0")


def require_few_values(attribute: str, count: int) -> None:
    if count > MAX_VALUES:
        raise UserError(f"The attribute '{attribute}' has over {MAX_VALUES} values. Group them.")
