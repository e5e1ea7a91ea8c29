"""Laid-out tables as plain text, Markdown and LaTeX. A user's text stays text in each."""

import json
import re
from collections.abc import Callable, Sequence

from rich.cells import cell_len

from evaluation import Tables
from evaluation.output.layout import EMPTY, Sheet, lay_out_all
from evaluation.output.spreadsheet import render_rows

FORMATS = ("text", "json", "csv", "markdown", "latex")
LATEX_WIDTH, LATEX_LINES = 90, 44  # in characters and lines, for margins of an inch
LATEX = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # At the start of a row, these two would be read as part of the \\ before it.
    "*": "{*}",
    EMPTY: "--",
}


def escape_text(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_<>|&~$#]|\](?=[(:])", r"\\\g<0>", escape_text(text))


def escape_latex(text: str) -> str:
    return "".join(LATEX.get(mark, mark) for mark in escape_text(text))


def stack_latex(text: str) -> str:
    """Put an interval below its estimate."""
    if match := re.fullmatch(r"(-?[\d.]+%?) (\[.*\])", text):
        above, below = map(escape_latex, match.groups())
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{above}\\{below}\end{{tabular}}"
    return escape_latex(text)


def align(sheet: Sheet, escape: Callable[[str], str]) -> list[list[str]]:
    """Give the head and the rows, padded to even columns: labels left, numbers right."""
    lines = [[escape(cell) for cell in line] for line in [sheet.columns, *sheet.rows]]
    for place in range(len(sheet.columns)):
        width = max(4, *(cell_len(line[place]) for line in lines))
        for line in lines:
            padding = " " * (width - cell_len(line[place]))
            line[place] = line[place] + padding if place < sheet.labels else padding + line[place]
    return lines


def render_text(sheets: Sequence[Sheet]) -> str:
    blocks = []
    for sheet in sheets:
        head, *rows = align(sheet, escape_text)
        lines = ["  ".join(line) for line in [head, ["-" * cell_len(c) for c in head], *rows]]
        blocks.append("\n".join([escape_text(sheet.title), *lines, *sheet.notes, ""]))
    return "\n".join(blocks)


def render_markdown(sheets: Sequence[Sheet]) -> str:
    blocks = []
    for sheet in sheets:
        head, *rows = align(sheet, escape_markdown)
        rule = [
            "-" * (cell_len(cell) - 1) + ("-" if place < sheet.labels else ":")
            for place, cell in enumerate(head)
        ]
        table = "\n".join(f"| {' | '.join(line)} |" for line in [head, rule, *rows])
        notes = escape_markdown(" ".join(sheet.notes))
        blocks.append(f"### {escape_markdown(sheet.title)}\n\n{table}\n\n{notes}\n")
    return "\n".join(blocks)


def render_latex(sheets: Sequence[Sheet]) -> str:
    """Give booktabs tables that fit a page: long ones are cut, and wide ones get two-line cells."""
    blocks = []
    for sheet in sheets:
        wide = len("  ".join(align(sheet, escape_text)[0])) > LATEX_WIDTH
        head, *rows = align(sheet, stack_latex if wide else escape_latex)
        size = r"\scriptsize\setlength{\tabcolsep}{2pt}" if wide else r"\small"
        columns = "l" * sheet.labels + "r" * (len(sheet.columns) - sheet.labels)
        step = LATEX_LINES // 2 if wide else LATEX_LINES
        for start in range(0, len(rows), step):
            caption = [f"{sheet.title}.", *(["Continued."] if start else sheet.notes)]
            body = [" & ".join(line) + r" \\" for line in [head, *rows[start : start + step]]]
            lines = [
                r"\begin{table}[htbp] % needs \usepackage{booktabs}",
                rf"\centering{size}",
                rf"\caption{{{escape_latex(' '.join(caption))}}}",
                rf"\begin{{tabular}}{{{columns}}}",
                *[r"\toprule", body[0], r"\midrule", *body[1:], r"\bottomrule"],
                r"\end{tabular}",
                r"\end{table}",
            ]
            blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


RENDERERS = {"text": render_text, "markdown": render_markdown, "latex": render_latex}


def render_tables(tables: Tables, form: str, level: float) -> str:
    if form == "json":
        return json.dumps(tables, indent=1, allow_nan=False) + "\n"
    if form == "csv":
        return render_rows([{"table": name, **row} for name in tables for row in tables[name]])
    return RENDERERS[form](lay_out_all(tables, level))
