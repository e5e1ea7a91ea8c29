"""The files of a study's results. Each is written only when it is asked for."""

import json
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

from evaluation import Row
from evaluation.output.figures import FIGURES, Drawing, draw_figures
from evaluation.output.layout import TITLES, VARIANTS, Sheet, lay_out_all
from evaluation.output.paper import lay_out_paper
from evaluation.output.spreadsheet import render_csv, render_rows, write_csv, write_excel
from evaluation.output.text import render_latex, render_markdown, render_tables
from studies.reporting.report import render_report
from studies.reporting.results import Results

FIGURE_FORMATS = ("svg", "pdf")

Writers = dict[str, Callable[[Path], object]]  # by the file's name in the export


def list_files(results: Results, faces: bool = False) -> Writers:
    """A figure that the tables lack the rows for is listed too, but writes nothing."""
    tables, level = results.tables, results.level
    workbook = {name: rows for name, rows in tables.items() if rows}
    sheets = {name: lay_out_all({name: rows}, level) for name, rows in workbook.items()}
    paper = {name: each for name, each in lay_out_paper(tables, level).items() if each}
    workbook |= {name: list_lines(each) for name, each in paper.items()}
    draw = cache(lambda: draw_figures(tables, level, FIGURE_FORMATS, results.aims))
    files: Writers = {
        "report.html": lambda path: write_text(render_report(results, draw(), faces), path),
        "results.json": lambda path: write_text(render_tables(tables, "json", level), path),
        "tables.xlsx": partial(write_excel, workbook),
        "answers.csv": partial(write_answers, results),
        "raters.csv": partial(write_rows, results.raters),
        "study.json": partial(write_json, results.describe_study()),
    }
    for name, each in (sheets | paper).items():
        files[f"tables/{name}.tex"] = partial(write_sheets, render_latex, each)
        files[f"tables/{name}.md"] = partial(write_sheets, render_markdown, each)
        files[f"tables/{name}.csv"] = partial(write_rows, workbook[name])
    for name in paper:
        files[f"tables/{name}.json"] = partial(write_json, workbook[name])
    for name, form in product(FIGURES, FIGURE_FORMATS):
        files[f"figures/{name}.{form}"] = partial(write_figure, draw, name, form)
    return files


def export_results(results: Results, out: Path, faces: bool = False) -> None:
    files = list_files(results, faces)
    paper = lay_out_paper(results.tables, results.level)
    clear_earlier(out, [*paper, *map("".join, product(TITLES, ["", *VARIANTS]))])
    for folder in "tables", "figures":
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name, write in files.items():
        write(out / name)


def clear_earlier(out: Path, names: list[str]) -> None:
    """Remove an earlier export's tables, or a rehearsal's could pass for part of this one."""
    if (out / "results.json").exists():
        for name, form in product(names, ("csv", "md", "tex", "json")):
            (out / "tables" / f"{name}.{form}").unlink(missing_ok=True)
        for name, form in product(FIGURES, FIGURE_FORMATS):
            (out / "figures" / f"{name}.{form}").unlink(missing_ok=True)


def list_lines(sheets: list[Sheet]) -> list[Row]:
    return [
        {"table": sheet.title, **dict(zip(sheet.columns, line, strict=True))}
        for sheet in sheets
        for line in sheet.rows
    ]


def write_answers(results: Results, path: Path) -> None:
    answers = results.answers.astype({"confidence": "Int64"}).astype(object)
    rows = answers.where(answers.notna(), None).itertuples(index=False)
    write_csv(render_csv(list(answers), rows), path)


def write_figure(draw: Callable[[], list[Drawing]], name: str, form: str, path: Path) -> None:
    for drawing in draw():
        if drawing.name == name:
            path.write_bytes(drawing.files[form])


def write_sheets(render: Callable[[list[Sheet]], str], sheets: list[Sheet], path: Path) -> None:
    write_text(render(sheets), path)


def write_rows(rows: list[Row], path: Path) -> None:
    write_csv(render_rows(rows), path)


def write_json(value: object, path: Path) -> None:
    write_text(json.dumps(value, indent=1) + "\n", path)


def write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")
