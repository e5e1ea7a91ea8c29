import functools
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import ResolverMatch, is_valid_path

from studies.health import report_health

HEALTH, RATERS_API = "/health/", "/api/rate/"
POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none';"
    " form-action 'self'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def protect_pages(view: View) -> View:
    """Load nothing from another host, and leave no face or answer in a cache."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return respond


def answer_health(view: View) -> View:
    """A probe comes by the machine's own address and without HTTPS, which later checks refuse."""
    return lambda request: (report_health if request.path == HEALTH else view)(request)


def skip_sessions(view: View) -> View:
    """Call the rater's API directly. It has no cookies, and the middleware below costs it most."""

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(RATERS_API) and (match := find_view(request.path_info)):
            request.get_host()  # It refuses a host that is not ours.
            request.resolver_match = match
            response = match.func(request, **match.kwargs)
            if isinstance(response, SimpleTemplateResponse):
                response.render()
            response["Content-Length"] = len(response.content)
            return response
        return view(request)

    return respond


@functools.lru_cache(1000)
def find_view(path: str) -> ResolverMatch | None:
    return is_valid_path(path) or None
