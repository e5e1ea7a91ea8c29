"""Designing a study, in the form or as TOML, with its plan worked out meanwhile."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from protection.errors import UserError
from studies.access import EDITOR, list_usable_sets, open_study
from studies.api.serializers import PaySerializer
from studies.console.base import Request, read_form, render_study, showing_errors
from studies.console.form import StudyForm
from studies.designing import drafts
from studies.designing.checking import parse_settings
from studies.designing.planning import DEFAULT_PAY, plan_study
from studies.designing.templates import TEMPLATES, fill_template
from studies.errors import BadSettings
from studies.models import Study
from studies.spec.files import read_toml, tidy_settings

Typed = dict[str, Any]


def choose_start(request: Request) -> HttpResponse:
    context = {"templates": TEMPLATES, "has_photos": request.user.photo_sets.exists()}
    return render(request, "console/new.html", context)


def design_new(request: Request) -> HttpResponse:
    sets = request.user.photo_sets.order_by("created_at")
    photo_set = sets.filter(slug=request.GET.get("photos")).first() or sets.last()
    name = request.GET["template"] if request.GET.get("template") in TEMPLATES else "default"
    return design(request, None, fill_template(name, photo_set))


def design_clone(request: Request, slug: str) -> HttpResponse:
    return design(request, None, drafts.copy_settings(open_study(request.user, slug, EDITOR)))


def design_study(request: Request, slug: str) -> HttpResponse:
    study = open_study(request.user, slug, EDITOR)
    return design(request, study, tidy_settings(study.spec))


def design(request: Request, study: Study | None, typed: Typed) -> HttpResponse:
    form = StudyForm(typed, list(list_usable_sets(request.user, study)), study)
    action, text = request.POST.get("action", ""), None
    if request.method == "POST":
        file = request.FILES.get("file")
        content = file.read() if file else request.POST.get("toml", "").encode()
        try:
            form = read_design(request, form, read_toml(content, str(file or "The text")))
        except UserError as error:
            messages.error(request, str(error))
            action, text = "", content.decode(errors="replace")
    if action == "save" and not form.problems and (saved := save_design(request, form)):
        messages.success(request, "Saved.")
        return redirect("study", saved.slug)
    context: dict[str, Any] = {"form": form, "pay": request.POST.get("pay", DEFAULT_PAY)}
    context |= plan_design(request, form)
    if action == "plan":
        return render(request, "console/design/plan.html", context)
    if action != "save":  # Imported settings show their faults at once; typed ones, on saving.
        form.problems = context.get("faults", {}) if action == "form" else {}
    context |= {"text": form.toml if action == "toml" else text, "problems": form.place_problems()}
    if study:
        return render_study(request, study, "design", **context)
    return render(request, "console/design/new.html", context)


def read_design(request: Request, form: StudyForm, typed: Typed) -> StudyForm:
    if "filled" in request.POST:
        return StudyForm(typed, form.sets, form.study).read(request.POST)
    tidy = tidy_settings(parse_settings(drafts.add_slug(typed, form.study)))
    if not form.study and "slug" not in map(str.lower, typed):
        del tidy["slug"]  # It goes on following the title.
    return StudyForm(tidy, form.sets, form.study)


def save_design(request: Request, form: StudyForm) -> Study | None:
    with showing_errors(request):
        try:
            if form.study is None:
                return drafts.create_study(request.user, form.typed)
            drafts.update_study(request.user, form.study, form.typed)
            return form.study
        except BadSettings as error:
            form.problems = error.problems
    return None


def plan_design(request: Request, form: StudyForm) -> dict[str, Any]:
    if form.study and form.study.launched:
        return {}
    try:
        pay = read_form(request, PaySerializer)["pay"]
        spec, _ = drafts.check_draft(request.user, form.typed, form.study)
        return {"faults": form.problems} if form.problems else {"plan": plan_study(spec, pay)}
    except BadSettings as error:
        return {"faults": form.problems | error.problems}
    except UserError as error:
        return {"pay_fault": error}
