"""What the rater's API takes and gives."""

from rest_framework import serializers

MAX_ANSWERS = 500
MAX_TRIALS = 30_000
MAX_COMMENT = 5000
MAX_RESPONSE_MS = 2**31 - 1


class ArrivalSerializer(serializers.Serializer):
    browser = serializers.CharField(
        min_length=20, max_length=200, help_text="A random secret that the browser keeps"
    )
    parameters = serializers.DictField(
        child=serializers.CharField(allow_blank=True), default=dict, help_text="The link's query"
    )


class JoinSerializer(ArrivalSerializer):
    consent = serializers.BooleanField()
    adult = serializers.BooleanField()
    screening = serializers.ListField(child=serializers.CharField(), default=list, max_length=100)


class AnswerSerializer(serializers.Serializer):
    trial = serializers.IntegerField(min_value=1, max_value=MAX_TRIALS)
    choice = serializers.CharField(help_text="yes or no; left, right or tie")
    confidence = serializers.IntegerField(min_value=1, max_value=3, allow_null=True, default=None)
    response_ms = serializers.IntegerField(min_value=0, max_value=MAX_RESPONSE_MS)
    shown_px = serializers.IntegerField(min_value=0, max_value=100_000)


class FinishSerializer(serializers.Serializer):
    comment = serializers.CharField(max_length=MAX_COMMENT, allow_blank=True, default="")


class TrialSerializer(serializers.Serializer):
    trial = serializers.IntegerField()
    task = serializers.CharField()
    practice = serializers.BooleanField()
    instructed = serializers.CharField(help_text="The choice that an attention check asks for")
    answered = serializers.BooleanField()


class VisitSerializer(serializers.Serializer):
    step = serializers.CharField(help_text="The screen to show")
    token = serializers.CharField(required=False, help_text="Send it as a bearer token")
    trials = TrialSerializer(many=True, required=False)
    code = serializers.CharField(required=False)
    url = serializers.CharField(required=False)


class StoredSerializer(serializers.Serializer):
    stored = serializers.ListField(child=serializers.IntegerField())
