"""Tables as CSV and Excel, where a user's text must never run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evaluation import Row, Tables

FORMULA = re.compile(r"'*[=+\-@\t\r]")


def shield(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def list_columns(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def render_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(shield, columns))
    writer.writerows(map(shield, row) for row in rows)
    return text.getvalue()


def render_rows(rows: Sequence[Row], columns: Sequence[str] = ()) -> str:
    columns = columns or list_columns(rows)
    return render_csv(columns, ([row.get(key) for key in columns] for row in rows))


def write_csv(text: str, path: Path) -> None:
    # Excel garbles accents unless the file starts with a byte-order mark.
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig", newline="")


def write_excel(tables: Tables, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    for name, rows in tables.items():
        sheet, columns = book.create_sheet(name), list_columns(rows)
        for row in [dict(zip(columns, columns, strict=True)), *rows]:
            for place, value in enumerate(cells := [row.get(key) for key in columns]):
                if isinstance(value, str):
                    cell = cells[place] = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
                    cell.data_type = "s"
            sheet.append(cells)
    book.save(path)
