from django.contrib.auth.views import LogoutView
from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from studies.console import accounts, views
from studies.console.sockets import CountsConsumer
from studies.rating import api, page

urlpatterns = [
    path("", views.home, name="home"),
    path("signin/<int:number>/<str:token>/", accounts.sign_in_by_link, name="signin"),
    path("signout/", LogoutView.as_view(), name="signout"),
    path("password/", accounts.set_password, name="password"),
    path("studies/<slug:slug>/", views.show_study, name="study"),
    path("studies/<slug:slug>/status/", views.control_study, name="control"),
    path("studies/<slug:slug>/export.zip", views.download_export, name="export"),
    path("rate/<slug:key>/", page.rate, name="rate"),
    path("api/rate/links/<slug:key>/arrive/", api.ArriveView.as_view()),
    path("api/rate/links/<slug:key>/join/", api.JoinView.as_view()),
    path("api/rate/visit/", api.VisitView.as_view()),
    path("api/rate/answers/", api.AnswersView.as_view()),
    path("api/rate/finish/", api.FinishView.as_view()),
    path("api/rate/trials/<int:trial>/photos/<int:place>/", api.PhotoView.as_view()),
    path("api/schema/", SpectacularAPIView.as_view()),
]

sockets = [path("studies/<slug:slug>/live/", CountsConsumer.as_asgi())]
