"""Photo sets: their people and faces, what failed, their terms, and removing someone."""

from django.contrib import messages
from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from protection.errors import UserError
from protection.files import PHOTO_SUFFIXES
from studies.access import open_photo_set
from studies.api.serializers import PhotoSetSerializer, TableSerializer
from studies.console.base import Request, read_form, showing_errors, take_page
from studies.photosets import archives, erasing, uploading

PEOPLE_A_PAGE, PHOTOS_A_PAGE, FACES_SHOWN = 24, 48, 8


def list_photo_sets(request: Request) -> HttpResponse:
    context = {
        "page": take_page(request, uploading.list_photo_sets(request.user), 30),
        "archives": archives,
        "suffixes": " ".join(sorted(PHOTO_SUFFIXES)),
    }
    return render(request, "console/photosets.html", context)


def show_photo_set(request: Request, slug: str) -> HttpResponse:
    photo_set = get_object_or_404(uploading.list_photo_sets(request.user), slug=slug)
    photos = photo_set.photos.order_by("pk")
    loose = photos.filter(person="").count()
    view = request.GET.get("show", "loose" if loose and not photo_set.people else "people")
    if view in ("failed", "loose"):
        chosen = photos.exclude(problem="") if view == "failed" else photos.filter(person="")
        page = take_page(request, chosen, PHOTOS_A_PAGE)
    else:
        view, search = "people", request.GET.get("search", "").strip().replace("\0", "")
        found = uploading.list_people(photo_set).filter(person__icontains=search)
        page = take_page(request, found, PEOPLE_A_PAGE)
        people = {row["person"]: row for row in page}
        place = Window(RowNumber(), partition_by=F("person"), order_by="pk")
        faces = photos.filter(person__in=people, problem="", has_thumbnail=True)
        for photo in faces.annotate(place=place).filter(place__lte=FACES_SHOWN):
            people[photo.person].setdefault("shown", []).append(photo)
    context = {
        "photo_set": photo_set,
        "job": photo_set.jobs.order_by("pk").last(),
        "editor": True,
        "view": view,
        "loose": loose,
        "page": page,
        "columns": [*next(iter(photo_set.attributes.values()), [])],
        "used": photo_set.studies.count(),
    }
    return render(request, "console/photoset.html", context)


@require_POST
def describe_photo_set(request: Request, slug: str) -> HttpResponse:
    photo_set = open_photo_set(request.user, slug)
    with showing_errors(request):
        if "table" in request.FILES:
            uploading.read_table(photo_set, read_form(request, TableSerializer)["table"])
        else:
            uploading.describe_photo_set(photo_set, read_form(request, PhotoSetSerializer))
        messages.success(request, "Saved.")
    return redirect("photoset", slug)


def erase_photos(request: Request, slug: str, number: int | None = None) -> HttpResponse:
    """Ask first. `number` is any photo of the person to remove; without it, the set goes."""
    photo_set = open_photo_set(request.user, slug)
    photo = None if number is None else get_object_or_404(photo_set.photos, pk=number)
    if request.method == "POST":
        with showing_errors(request):
            if photo is None:
                if request.POST.get("confirm", "").strip() != slug:
                    raise UserError(f"Confirm with the slug, '{slug}'.")
                erasing.delete_photo_set(photo_set)
            elif photo.person:
                erasing.remove_person(photo_set, photo.person)
            else:
                erasing.remove_loose_photo(photo_set, photo.pk)
            messages.success(request, "Erased, with every derived image and embedding.")
            return redirect("photoset", slug) if photo else redirect("photosets")
    context = {"photo_set": photo_set, "photo": photo, "used": photo_set.studies.count()}
    return render(request, "console/erase.html", context)
