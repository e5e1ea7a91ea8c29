from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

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
