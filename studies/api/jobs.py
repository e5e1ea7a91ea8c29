"""Following, cancelling and retrying jobs."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from studies.access import EDITOR, list_jobs, open_job
from studies.api.base import View
from studies.api.serializers import JobSerializer
from studies.jobs.queue import cancel_job, retry_job


class JobView(View):
    serializer_class = JobSerializer


class Jobs(JobView):
    @extend_schema(responses=JobSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the jobs of your photo sets and studies, the newest first."""
        return self.show_page(list_jobs(self.user))


class OneJob(JobView):
    def get(self, request: Request, number: int) -> Response:
        """Give a job's state, and the progress and time left of its step."""
        return self.show(open_job(self.user, number))


class Cancel(JobView):
    @extend_schema(request=None)
    def post(self, request: Request, number: int) -> Response:
        """Stop a job. What it has finished is kept."""
        cancel_job(job := open_job(self.user, number, EDITOR))
        return self.show(job)


class Retry(JobView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, number: int) -> Response:
        """Start a new job that resumes a failed or cancelled one."""
        return self.show(retry_job(open_job(self.user, number, EDITOR)), 202)
