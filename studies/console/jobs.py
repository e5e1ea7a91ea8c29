"""The list of jobs, and cancelling or retrying one."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from studies import access
from studies.console.base import Request, showing_errors, take_page
from studies.jobs.queue import cancel_job, retry_job


def list_jobs(request: Request) -> HttpResponse:
    page = take_page(request, access.list_jobs(request.user), 30)
    return render(request, "console/jobs.html", {"page": page})


@require_POST
def control_job(request: Request, number: int) -> HttpResponse:
    job = access.open_job(request.user, number, access.EDITOR)
    with showing_errors(request):
        (retry_job if "retry" in request.POST else cancel_job)(job)
    if job.photo_set:
        return redirect("photoset", job.photo_set.slug)
    return redirect("study", job.study and job.study.slug)
