"""The one page of a visit. It holds every screen, and its script shows one at a time."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe
from markdown_it import MarkdownIt

from evaluation.people.power import estimate_minutes
from studies.models import Rater
from studies.rating.access import open_link
from studies.rating.serializers import MAX_COMMENT

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
PLAIN_TEXTS = ("title", "adult", "agree", "identification_question", "preference_question")


def render_markdown(text: str) -> SafeString:
    return mark_safe(MARKDOWN.render(text))


@login_not_required
@require_safe
def rate(request: HttpRequest, key: str) -> HttpResponse:
    study, kind = open_link(key)
    spec = study.spec
    tasks = spec.tasks.in_order().items()
    trials = sum(study.design[name]["trials"] + task.unscored for name, task in tasks)
    context = {
        "key": key,
        "preview": kind == Rater.Kind.PREVIEW,
        "tasks": spec.tasks,
        "min_px": spec.display.min_px,
        "recruited": bool(spec.recruiting.contract.id_parameter),
        "minutes": round(estimate_minutes(trials)),
        "max_comment": MAX_COMMENT,
        "screening": [(render_markdown(each.question), each.options) for each in spec.screening],
        "texts": {
            name: text if name in PLAIN_TEXTS else render_markdown(text)
            for name, text in spec.texts
            if text
        },
    }
    with translation.override(spec.display.language.lower()):
        return render(request, "rater/visit.html", context)
