from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from studies.console.sockets import JobConsumer, StudyConsumer
from studies.rating import api, page

urlpatterns = [
    path("rate/<slug:key>/", page.rate, name="rate"),
    path("api/rate/links/<slug:key>/arrive/", api.ArriveView.as_view()),
    path("api/rate/links/<slug:key>/join/", api.JoinView.as_view()),
    path("api/rate/visit/", api.VisitView.as_view()),
    path("api/rate/answers/", api.AnswersView.as_view()),
    path("api/rate/finish/", api.FinishView.as_view()),
    path("api/rate/trials/<int:trial>/photos/<int:place>/", api.PhotoView.as_view()),
    path("api/schema/", SpectacularAPIView.as_view()),
    path("api/", include("studies.api.urls")),
    path("", include("studies.console.urls")),
]

sockets = [
    path("studies/<slug:slug>/live/", StudyConsumer.as_asgi()),
    path("jobs/<int:number>/live/", JobConsumer.as_asgi()),
]
