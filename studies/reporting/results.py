"""All of a study's results. Pages and exports both start here, so their numbers agree."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evaluation import Row, Tables
from evaluation.machines.intervals import set_level
from evaluation.machines.recall import TABLES
from evaluation.output.aims import Aim, Aims
from evaluation.people.analysis import analyze_answers
from evaluation.people.options import Analysis
from studies.models import Rater, Study
from studies.rating.slots import abandon_idle
from studies.reporting.answers import collect_answers
from studies.reporting.raters import list_raters

MACHINE_TABLES = (*TABLES, "quality", "calibration")
PUBLIC_RECRUITING = ("recruiter", "raters", "idle_minutes")  # Codes and return links earn pay.


@dataclass(frozen=True)
class Results:
    study: Study
    simulated: bool
    answers: pd.DataFrame
    raters: list[Row]
    tables: Tables
    analysis: Analysis

    @property
    def level(self) -> float:
        return self.analysis.level

    @property
    def aims(self) -> Aims:
        """Read from the stored settings alone, since a method may have gone since."""
        return {
            name: Aim(each.service, *(each.settings.get(key) for key in ("scheme", "attack")))
            if each.method == "partialface"
            else Aim(each.service)
            for name, each in self.study.spec.conditions.items()
            if each.audience == "people"
        }

    def describe_study(self) -> dict[str, Any]:
        """Give all that is needed to run the study again."""
        settings = self.study.spec.model_dump(mode="json")
        settings["recruiting"] = {key: settings["recruiting"][key] for key in PUBLIC_RECRUITING}
        settings["analysis"] = self.analysis.model_dump()
        launched = self.study.launched_at.isoformat(timespec="seconds")
        return {"launched": launched, **self.study.measurement.provenance, "settings": settings}


def compute_results(study: Study, simulated: bool, level: float | None = None) -> Results:
    analysis = study.spec.analysis.model_copy(update={"level": level} if level else {})
    kind = Rater.Kind.SIMULATED if simulated else Rater.Kind.PERSON
    abandon_idle(study)
    # Raters first: whoever is complete by now has all their answers in the query that follows.
    visits = list(study.raters.filter(kind=kind).order_by("pk"))
    answers = collect_answers(study, kind)
    answers = answers[answers["rater"].isin([visit.pseudonym for visit in visits])].copy()
    raters = list_raters(visits, answers, study.spec.exclude)
    for column in "status", "included", "exclusion":
        answers[column] = answers["rater"].map({row["rater"]: row[column] for row in raters})
    answers = answers.assign(included=answers["included"].astype(bool), simulated=simulated)
    tables = analyze_answers(answers, analysis)
    for name in MACHINE_TABLES:
        rows = study.measurement.tables.get(name, [])
        tables[name] = [set_level(row, analysis.level) for row in rows]
    return Results(study, simulated, answers, raters, tables, analysis)
