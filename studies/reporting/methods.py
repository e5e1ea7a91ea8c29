"""A study's methods paragraph, and the flow of its raters."""

from collections import Counter

from evaluation.output.layout import format_level, select
from studies.models import Rater
from studies.reporting.results import Results

LOSSES = {
    Rater.Status.SCREENED_OUT: "Screened out",
    Rater.Status.ACTIVE: "Still working",
    Rater.Status.ABANDONED: "Dropped out",
    Rater.Status.WITHDRAWN: "Withdrew",
}
SOURCES = {
    "open": "an open link",
    "invitations": "private invitations",
    "prolific": "Prolific",
    "connect": "CloudResearch Connect",
    "sona": "Sona",
}
RULES = {
    "max_failed_attention": "failed more than {} of the attention checks",
    "min_gold_accuracy": "answered under {:.0%} of gold trials correctly",
    "min_consistency": "kept their answer in under {:.0%} of repeated trials",
    "min_median_ms": "had a median response time under {} ms",
}


def trace_flow(results: Results) -> list[tuple[str, int]]:
    statuses = Counter(row["status"] for row in results.raters)
    finished = [row for row in results.raters if row["status"] == Rater.Status.COMPLETE]
    reasons = Counter(row["exclusion"] for row in finished)
    analyzed = reasons.pop("", 0)
    return [
        ("Consented", len(results.raters)),
        *((label, statuses[status]) for status, label in LOSSES.items() if statuses[status]),
        ("Finished", len(finished)),
        *((f"Excluded: {reason}", count) for reason, count in sorted(reasons.items())),
        ("Analyzed", analyzed),
    ]


def describe_condition(results: Results, name: str) -> str:
    spec = results.study.spec
    condition = spec.conditions[name]
    found = {
        r["setting"]: r["value"] for r in select(results.tables["calibration"], condition=name)
    }
    settings = [
        f"{key} = {value}" + " by calibration" * (key in found)
        for key, value in (condition.settings | found).items()
        if value is not None
    ]
    parts = [condition.method or "made by another tool"] * (condition.method != name) + settings
    if surrogates := spec.surrogates(name):
        parts.append(f"optimized against {' and '.join(surrogates)}")
    if condition.after:
        parts.append(f"applied after {spec.find_condition(condition.after)}")
    if condition.audience == "people":
        parts.append("meant to hide the face from people")
    if condition.service:
        parts.append(f"to be recognized by {condition.service}")
    if condition.missing == "original":
        parts.append("with originals in place of missing photos")
    return f"{name} ({', '.join(parts)})"


def write_methods(results: Results) -> list[str]:
    study, spec, facts = results.study, results.study.spec, results.study.measurement.provenance
    held_out = ", ".join(spec.recognizers.held_out)
    machines = (
        f"We compared {'; '.join(describe_condition(results, name) for name in spec.conditions)} on"
        f" {facts['photos']:,} photos of {facts['people']:,} people, using facestudy"
        f" {facts['versions']['facestudy']}. Each saved photo was detected and aligned afresh,"
        f" embedded with {', '.join(spec.all_recognizers())}"
        f" ({f'{held_out} held out' if held_out else 'none held out'}), and ranked by cosine among"
        f" {facts['gallery']:,} photos, less its own. Recall has {format_level(results.level)}"
        " Wilson intervals on an effective sample size that treats people as the sample."
    )
    if processing := spec.attack.describe():
        machines += f" The photos under test were attacked after {processing}."
    if results.tables["calibration"]:
        machines += (
            f" Strengths were calibrated by the transfer recall of {spec.calibration.people} other"
            " people, who are in no other figure."
        )
    if not study.design:
        return [machines]
    flow = dict(trace_flow(results))
    who = f"raters were recruited through {SOURCES[spec.recruiting.recruiter]}"
    if results.simulated:
        who = "raters were simulated; no person took part"
    people = [
        f"{flow['Consented']} {who}."
        f" Of them {flow['Finished']} finished, and {flow['Analyzed']} were analyzed."
    ]
    if task := spec.tasks.identification:
        foils = "a look-alike" if task.foils == "similar" else "a random stranger"
        people.append(
            f"In {study.design['identification']['trials']} trials, each said whether a photo in"
            " one of the conditions showed the same person as a different, unprotected photo;"
            f" in about half of them the latter showed {foils}."
        )
    if spec.tasks.preference:
        people.append(
            f"In {study.design['preference']['trials']} trials, each saw an original and chose"
            " which of two versions they would use as an avatar, or neither."
        )
    rules = [RULES[rule].format(limit) for rule, limit in spec.exclude if limit is not None]
    if rules:
        people.append(f"Rules fixed before launch excluded raters who {', or '.join(rules)}.")
    people.append(
        "Intervals treat raters and faces as samples, by two-way cluster variances with"
        " Satterthwaite's degrees of freedom; those of rates are Wilson intervals on the effective"
        " sample size. Tests of preference are Holm-corrected."
    )
    return [machines, " ".join(people)]
