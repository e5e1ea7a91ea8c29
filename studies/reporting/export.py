"""Writing a study's results to a folder."""

import json
from itertools import product
from pathlib import Path

from evaluation.output.figures import FIGURES, draw_figures
from evaluation.output.layout import TITLES, VARIANTS, Sheet, lay_out_all
from evaluation.output.paper import lay_out_paper
from evaluation.output.spreadsheet import render_csv, render_rows, write_csv, write_excel
from evaluation.output.text import render_latex, render_markdown, render_tables
from studies.reporting.report import render_report
from studies.reporting.results import Results

FIGURE_FORMATS = ("svg", "pdf")


def export_results(results: Results, out: Path, faces: bool = False) -> None:
    tables, level = results.tables, results.level
    drawings = draw_figures(tables, level, FIGURE_FORMATS)
    paper = lay_out_paper(tables, level)
    clear_earlier(out, [*paper, *map("".join, product(TITLES, ["", *VARIANTS]))])
    for folder in "tables", "figures":
        (out / folder).mkdir(parents=True, exist_ok=True)

    write_text(render_tables(tables, "json", level), out / "results.json")
    write_text(json.dumps(results.describe_study(), indent=1) + "\n", out / "study.json")
    write_text(render_report(results, drawings, faces), out / "report.html")
    answers = results.answers.astype({"confidence": "Int64"}).astype(object)
    rows = answers.where(answers.notna(), None).itertuples(index=False)
    write_csv(render_csv(list(answers), rows), out / "answers.csv")
    write_csv(render_rows(results.raters), out / "raters.csv")

    workbook = {name: rows for name, rows in tables.items() if rows}
    for name, table in workbook.items():
        write_sheets(lay_out_all({name: table}, level), out / "tables" / name)
    for name, sheets in paper.items():
        if sheets:
            write_sheets(sheets, out / "tables" / name)
            workbook[name] = [
                {"table": sheet.title, **dict(zip(sheet.columns, line, strict=True))}
                for sheet in sheets
                for line in sheet.rows
            ]
            write_text(json.dumps(workbook[name], indent=1) + "\n", out / "tables" / f"{name}.json")
    for name, table in workbook.items():
        write_csv(render_rows(table), out / "tables" / f"{name}.csv")
    write_excel(workbook, out / "tables.xlsx")
    for drawing, form in product(drawings, FIGURE_FORMATS):
        (out / "figures" / f"{drawing.name}.{form}").write_bytes(drawing.files[form])


def clear_earlier(out: Path, names: list[str]) -> None:
    """Remove an earlier export's tables, or a rehearsal's could pass for part of this one."""
    if (out / "results.json").exists():
        for name, form in product(names, ("csv", "md", "tex", "json")):
            (out / "tables" / f"{name}.{form}").unlink(missing_ok=True)
        for name, form in product(FIGURES, FIGURE_FORMATS):
            (out / "figures" / f"{name}.{form}").unlink(missing_ok=True)


def write_sheets(sheets: list[Sheet], stem: Path) -> None:
    write_text(render_markdown(sheets), stem.with_suffix(".md"))
    write_text(render_latex(sheets), stem.with_suffix(".tex"))


def write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")
