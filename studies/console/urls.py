from django.contrib.auth.views import LogoutView
from django.urls import include, path

from studies.console import accounts, design, jobs, photosets, results, sharing, studies

photo_set = [
    path("", photosets.show_photo_set, name="photoset"),
    path("describe/", photosets.describe_photo_set, name="describe"),
    path("erase/", photosets.erase_photos, name="erase"),
    path("erase/<int:number>/", photosets.erase_photos, name="erase"),
]
study = [
    path("", results.show_results, name="study"),
    path("live/", results.show_live, name="live"),
    path("raters/", results.list_raters, name="raters"),
    path("gallery/", results.show_gallery, name="gallery"),
    path("export.zip", results.download_export, name="export"),
    path("design/", design.design_study, name="design"),
    path("design/clone/", design.design_clone, name="design-clone"),
    path("status/", studies.control_study, name="control"),
    path("protect/", studies.protect_study, name="protect"),
    path("rehearse/", studies.rehearse_study, name="rehearse"),
    path("clone/", studies.clone_study, name="clone"),
    path("delete/", studies.delete_study, name="delete"),
    path("invitations/", studies.invite_raters, name="invitations"),
    path("sharing/", sharing.share_study, name="sharing"),
    path("sharing/<int:number>/", sharing.change_member, name="member"),
]
urlpatterns = [
    path("", studies.home, name="home"),
    path("signin/<int:number>/<str:token>/", accounts.sign_in_by_link, name="signin"),
    path("signout/", LogoutView.as_view(), name="signout"),
    path("join/<str:code>/", sharing.join_study, name="join"),
    path("password/", accounts.set_password, name="password"),
    path("account/", accounts.show_account, name="account"),
    path("account/tokens/<int:number>/", accounts.revoke_token, name="revoke"),
    path("photos/", photosets.list_photo_sets, name="photosets"),
    path("photos/<slug:slug>/", include(photo_set)),
    path("new/", design.choose_start, name="new"),
    path("new/design/", design.design_new, name="design-new"),
    path("studies/<slug:slug>/", include(study)),
    path("jobs/", jobs.list_jobs, name="jobs"),
    path("jobs/<int:number>/", jobs.control_job, name="job"),
]
