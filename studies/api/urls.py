from django.urls import include, path

from studies.api import jobs, photosets, results, sharing, studies
from studies.status import ACTIONS, LAUNCH

photo_set = [
    path("", photosets.OnePhotoSet.as_view()),
    path("attributes/", photosets.Attributes.as_view()),
    path("people/", photosets.People.as_view()),
    path("people/<str:person>/", photosets.Person.as_view()),
    path("photos/", photosets.Photos.as_view()),
    path("photos/<int:number>/", photosets.OnePhoto.as_view(), name="thumbnail"),
]
study = [
    path("", studies.OneStudy.as_view()),
    path("study.toml", studies.StudyFile.as_view(), name="toml"),
    path("clone/", studies.Clone.as_view()),
    path("protect/", studies.Protect.as_view()),
    path("rehearse/", studies.Rehearse.as_view()),
    *(path(f"{name}/", studies.Control.as_view(change=name)) for name in (LAUNCH, *ACTIONS)),
    path("invitations/", studies.Invitations.as_view()),
    path("members/", sharing.Members.as_view()),
    path("members/<int:number>/", sharing.OneMember.as_view()),
    path("results/", results.Findings.as_view()),
    path("raters/", results.Raters.as_view()),
    path("live/", results.Live.as_view()),
    path("export.zip", results.Export.as_view()),
    path("files/<path:name>", results.ExportedFile.as_view(), name="file"),
    path("payments/<str:name>", results.Payments.as_view(), name="payments"),
    path("gallery/", results.Gallery.as_view()),
    path("gallery/photo.png", results.GalleryPhoto.as_view(), name="version"),
]
urlpatterns = [
    path("photosets/", photosets.PhotoSets.as_view(), name="upload"),
    path("photosets/<slug:slug>/", include(photo_set)),
    path("studies/", studies.Studies.as_view()),
    path("studies/<slug:slug>/", include(study)),
    path("templates/", studies.Templates.as_view()),
    path("plans/", studies.Plans.as_view()),
    path("jobs/", jobs.Jobs.as_view()),
    path("jobs/<int:number>/", jobs.OneJob.as_view()),
    path("jobs/<int:number>/cancel/", jobs.Cancel.as_view()),
    path("jobs/<int:number>/retry/", jobs.Retry.as_view()),
    path("tokens/", sharing.Tokens.as_view()),
    path("tokens/<int:number>/", sharing.OneToken.as_view()),
]
