"""The findings, figures and tables that the report and the study's page both show."""

import base64
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from evaluation import ORIGINAL
from evaluation.output.figures import Drawing
from evaluation.output.findings import state_machines, state_people
from evaluation.output.layout import lay_out_all, lay_out_recall_summary
from studies import storage
from studies.models import Study
from studies.reporting.methods import trace_flow, write_methods
from studies.reporting.results import MACHINE_TABLES, Results
from studies.spec.study import DAMAGED
from studies.status import is_interim

OPEN_TABLES = ("preference", "identification", "agreement", "transfer_recall", "quality")
PAPER_TABLE = re.compile(r"tables/paper_.*\.tex")
SAMPLE_PHOTOS = 4


def embed_file(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render_results(results: Results, drawings: list[Drawing], files: Sequence[str] = ()) -> str:
    """`files` are the export's files to link to, as the study's page does."""
    study, tables = results.study, results.tables
    sheets = lay_out_all(
        {k: rows for k, rows in tables.items() if k != "consistency"}, results.level
    )
    context = {
        "slug": study.slug,
        "files": files,
        "other_files": [name for name in files if "/" not in name],
        "paper_tables": [Path(name).stem for name in files if PAPER_TABLE.fullmatch(name)],
        "query": "?raters=simulated" * results.simulated,
        "simulated": results.simulated,
        "has_tasks": bool(study.design),
        "interim": is_interim(study, results.simulated),
        "machine_findings": state_machines(tables, results.level, results.aims),
        "people_findings": state_people(tables, results.analysis, results.aims),
        "figures": {
            each.name: {
                "name": each.name,
                "caption": each.caption,
                "src": embed_file(each.files["svg"], "image/svg+xml"),
            }
            for each in drawings
        },
        "open_tables": OPEN_TABLES,
        "summary": lay_out_recall_summary(tables, results.level),
        "machine_sheets": [sheet for sheet in sheets if sheet.name in MACHINE_TABLES],
        "people_sheets": [sheet for sheet in sheets if sheet.name not in MACHINE_TABLES],
        "left_out": len(study.measurement.problems),
        "removed": study.pictures.filter(file="", condition=ORIGINAL)
        .values("person")
        .distinct()
        .count(),
        "flow": trace_flow(results),
        "methods": write_methods(results),
        "recipe": json.dumps(results.describe_study(), indent=1, ensure_ascii=False),
    }
    return render_to_string("results/results.html", context)


def render_report(results: Results, drawings: list[Drawing], faces: bool) -> str:
    """Give one file that needs no other."""
    context = {
        "study": results.study,
        "style": (settings.STATIC_ROOT / "style.css").read_text(encoding="utf-8"),
        "results": render_results(results, drawings),
        "samples": list_samples(results.study) if faces else [],
    }
    return render_to_string("results/report.html", context)


def list_samples(study: Study) -> list[list[dict[str, Any]]]:
    present = study.pictures.exclude(file="")
    edited = present.exclude(condition__in=[ORIGINAL, DAMAGED]).order_by("photo")
    photos = dict(edited.values_list("person", "photo"))
    samples = []
    for photo in list(photos.values())[:SAMPLE_PHOTOS]:
        pictures = study.pictures.filter(photo=photo).exclude(condition=DAMAGED)
        line = []
        for picture in sorted(pictures, key=lambda each: (each.condition != ORIGINAL, each.pk)):
            content = storage.read_file(picture.path)
            line.append({"name": picture.condition, "src": embed_file(content, "image/png")})
        samples.append(line)
    return samples
