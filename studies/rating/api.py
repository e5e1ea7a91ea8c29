"""The rater's API. Each reply that is a visit names the screen to show."""

from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError as InvalidAnswer
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotAuthenticated, ValidationError
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from studies import storage
from studies.limits import name_visitor
from studies.models import Rater, Study
from studies.rating import joining, queries, serializers, visits
from studies.rating.access import RaterToken, open_link
from studies.rating.joining import Arrival, Refusal
from studies.rating.serializers import MAX_ANSWERS, MAX_TRIALS, VisitSerializer

STATUSES = {"bad_link": 400, "elsewhere": 403, "limited": 429}
# Made once: building a serializer's fields takes longer than all else that an answer needs.
ANSWERS = serializers.AnswerSerializer.many_init(max_length=MAX_ANSWERS)


def validate(serializer: BaseSerializer) -> Any:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class LinkView(APIView):
    permission_classes = ()
    serializer_class = serializers.ArrivalSerializer

    @extend_schema(responses=dict.fromkeys([200, 400, 403, 409, 429], VisitSerializer))
    def post(self, request: Request, key: str) -> Response:
        study, kind = open_link(key)
        sent = validate(self.serializer_class(data=request.data))
        recruit = ""
        try:
            visitor = name_visitor(request)
            arrival = joining.identify(study, kind, sent["parameters"], sent["browser"], visitor)
            recruit = arrival.recruit
            return Response(self.admit(study, arrival, sent))
        except Refusal as refusal:
            ending = visits.describe_exit(study, kind, refusal.step, recruit)
            return Response({"step": refusal.step, **ending}, STATUSES.get(refusal.step, 409))

    def admit(self, study: Study, arrival: Arrival, sent: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError


class ArriveView(LinkView):
    """Resume a visit, or learn if there is room for one. Nothing is stored about a newcomer."""

    def admit(self, study: Study, arrival: Arrival, sent: dict[str, Any]) -> dict[str, Any]:
        if rater := joining.find_visit(study, arrival):
            visits.mark_present(rater.pk)
            return visits.describe_visit(rater)
        joining.require_slot(study, arrival.kind)
        return {"step": "consent"}


class JoinView(LinkView):
    """Consent and start a visit. Nothing is stored about someone who declines."""

    serializer_class = serializers.JoinSerializer

    def admit(self, study: Study, arrival: Arrival, sent: dict[str, Any]) -> dict[str, Any]:
        if not (sent["consent"] and sent["adult"]):
            raise Refusal("no_consent")
        questions, answers = study.spec.screening, sent["screening"]
        offered = all(a in q.options for q, a in zip(questions, answers, strict=False))
        if len(questions) != len(answers) or not offered:
            raise ValidationError({"screening": "Give one of the options for each question."})
        return visits.describe_visit(joining.join(study, arrival, answers))


class RaterView(APIView):
    authentication_classes = (RaterToken,)
    number: int  # the rater's

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return JSONRenderer(), "application/json"  # A reply is a photo or JSON, whatever is asked.

    def check_permissions(self, request: Request) -> None:
        if not isinstance(request.auth, int):
            raise NotAuthenticated
        self.number = request.auth

    @cached_property
    def rater(self) -> Rater:
        raters = Rater.objects.select_related("study").defer("study__design")
        return get_object_or_404(raters, pk=self.number)


class VisitView(RaterView):
    @extend_schema(responses=VisitSerializer)
    def get(self, request: Request) -> Response:
        """Give the visit as it stands."""
        return Response(visits.describe_visit(self.rater))

    @extend_schema(responses=VisitSerializer)
    def delete(self, request: Request) -> Response:
        """Withdraw, which erases the rater's answers."""
        visits.withdraw(self.rater)
        return Response(visits.describe_visit(self.rater))


class AnswersView(RaterView):
    @extend_schema(
        request=serializers.AnswerSerializer(many=True), responses=serializers.StoredSerializer
    )
    def post(self, request: Request) -> Response:
        """Store answers. A trial keeps its first answer, so it is safe to send them again."""
        answers = ANSWERS.run_validation(request.data)
        try:
            visits.store_answers(self.number, answers)
        except InvalidAnswer as error:
            raise ValidationError(error.messages) from None
        return Response({"stored": [answer["trial"] for answer in answers]})


class FinishView(RaterView):
    @extend_schema(
        request=serializers.FinishSerializer, responses=dict.fromkeys([200, 409], VisitSerializer)
    )
    def post(self, request: Request) -> Response:
        """Finish, and get the completion code. It is refused until every answer is stored."""
        sent = validate(serializers.FinishSerializer(data=request.data))
        try:
            visits.finish(self.rater, sent["comment"])
        except Refusal:
            return Response(visits.describe_visit(self.rater), 409)
        return Response(visits.describe_visit(self.rater))


class PhotoView(RaterView):
    @extend_schema(responses={(200, "image/png"): bytes})
    def get(self, request: Request, trial: int, place: int) -> HttpResponse:
        """Give a trial's photo: 1 is the original, 2 the probe or the left, 3 the right."""
        asked = place in queries.PLACES and trial <= MAX_TRIALS
        if not (file := asked and queries.find_photo(self.number, trial, place)):
            raise Http404
        return HttpResponse(storage.read_file(settings.MEDIA_ROOT / file), content_type="image/png")
