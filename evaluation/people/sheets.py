"""Reading a table as people save it: CSV with any usual separator, or Excel."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from evaluation.output.spreadsheet import unshield
from protection.errors import UserError

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN = 50
SEPARATORS = ",;\t|"

RateHeader = Callable[[Sequence[str]], float]  # The header is the row that it rates highest.


def read_sheet(path: Path, rate_header: RateHeader) -> pd.DataFrame:
    """Give trimmed text, indexed by row number, with tidy column names and no empty row."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 10**9} GB.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    read = read_excel if path.suffix.lower() in (".xlsx", ".xlsm") else read_text
    cells = read(path, rate_header)
    cells = cells.apply(map_labels, args=(tidy_text,))
    header, body = cells.iloc[0], cells.iloc[1:]
    # Files that were joined end to end repeat their header.
    empty, repeated = np.ones((2, len(body)), dtype=bool)
    for column in body:
        empty &= (body[column] == "").to_numpy()
        repeated &= (body[column] == header[column]).to_numpy()
    body = body[~(empty | repeated)].set_axis([tidy_name(name) for name in header], axis=1)
    return body.loc[:, body.columns != ""]


def tidy_text(text: str) -> str:
    return unshield(unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b"))


def plain_text(text: str) -> str:
    """Drop the differences that a reader would not notice, other than letter case."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def fold_text(text: str) -> str:
    return plain_text(text).casefold()


def tidy_name(name: str) -> str:
    return re.sub(r"[ _-]+", "_", fold_text(tidy_text(name)))


def unify_spelling(
    frame: pd.DataFrame, columns: list[str], fold: Callable[[str], str] = fold_text
) -> None:
    """Spell labels that fold alike as they are most often spelled."""
    counts: Counter[str] = Counter()
    for name in columns:
        counts.update(frame[name].value_counts().to_dict())
    usual = {fold(label): label for label in sorted(counts, key=counts.__getitem__)}
    for name in columns:
        frame[name] = map_labels(frame[name], lambda text: text and usual[fold(text)])


def map_labels(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """Change each distinct text once. A missing cell is empty text."""
    codes, labels = pd.factorize(column)
    numbers, changed = pd.factorize(np.array([*map(change, labels), change("")], dtype=object))
    return pd.Series(pd.Categorical.from_codes(numbers[codes], changed), index=column.index)


def find_header(rows: Iterable[Sequence[str]], rate_header: RateHeader) -> tuple[float, int, int]:
    """Give the best of the first rows: its rating, its place counted backward, and its width."""
    rated = (
        (rate_header([tidy_name(cell) for cell in row]), -place, len(row))
        for place, row in enumerate(islice(rows, HEADER_WITHIN))
        if any(cell.strip() for cell in row)
    )
    return max(rated, default=(-1, 0, 0))


def read_excel(path: Path, rate_header: RateHeader) -> pd.DataFrame:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise UserError(f"{path} unpacks to more than {MAX_BYTES // 10**9} GB.")
        book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise UserError(f"{path} cannot be read as an Excel workbook.") from None
    found = {
        name: find_header(s.head(HEADER_WITHIN).values, rate_header) for name, s in book.items()
    }
    best = max(found, key=lambda name: found[name][0])
    rating, place, width = found[best]
    if not width:
        raise UserError(f"{path} is empty.")
    if rivals := [name for name in book if name != best and found[name][0] == rating >= 1]:
        raise UserError(
            f"{path} has such a table on the sheets '{best}' and '{rivals[0]}'. Keep one."
        )
    return book[best].set_axis(book[best].index + 1).iloc[-place:]


def read_text(path: Path, rate_header: RateHeader) -> pd.DataFrame:
    encodings = ["utf_8", "utf_16", "cp1252"]
    decoded = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1).best()
    if decoded is None:
        raise UserError(f"{path} is not text. Save it as CSV in UTF-8, or as .xlsx.")
    text = io.StringIO(str(decoded), newline=None)
    start = list(islice(text, HEADER_WITHIN))
    try:
        found = {
            mark: find_header(csv.reader(start, delimiter=mark, skipinitialspace=True), rate_header)
            for mark in SEPARATORS
        }
        separator = max(found, key=found.__getitem__)
        _, place, width = found[separator]
        if not width:
            raise UserError(f"{path} is empty.")
        if width > MAX_COLUMNS:
            raise UserError(f"{path} has more than {MAX_COLUMNS:,} columns.")
        text.seek(0)
        cells = pd.read_csv(
            text,
            sep=separator,
            skiprows=-place,
            names=range(width + 1),  # The spare column catches rows with one field too many.
            dtype="category",
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise UserError(f"{path} is not a valid table: {str(error).split('error: ')[-1]}") from None
    cells.index += 1 - place
    spare = map_labels(cells.pop(width), tidy_text)
    for row, value in spare[spare != ""].head(1).items():
        raise UserError(f"{path}, row {row}: '{value}' stands beyond the last column.")
    return cells
