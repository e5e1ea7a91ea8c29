"""Where raters come from, what they read, and where they are sent afterwards."""

from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from protection.errors import suggest
from protection.schema import BadKey, Section
from studies.spec.fields import Line, Markdown, Url


@dataclass(frozen=True)
class Recruiter:
    id_parameter: str = ""
    # With these, the link proves who someone is. Without, only their own browser resumes a visit.
    secret_parameters: tuple[str, ...] = ()
    query: str = ""  # what the researcher pastes into the recruiter's form, after the link
    return_url: str = ""


RECRUITERS = {
    "open": Recruiter(),
    "invitations": Recruiter("invitation", ("invitation",)),
    "prolific": Recruiter(
        "PROLIFIC_PID",
        ("SESSION_ID",),
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        "https://app.prolific.com/submissions/complete?cc={code}",
    ),
    "connect": Recruiter("participantId", ("assignmentId",)),
    "sona": Recruiter("survey_code", query="survey_code=%SURVEY_CODE%"),
}


class Exit(Section):
    code: Line | None = None
    url: Url = ""


class Recruiting(Section):
    recruiter: Literal["open", "invitations", "prolific", "connect", "sona"] = "open"
    raters: int = Field(30, ge=1, le=100_000)
    idle_minutes: int = Field(20, ge=1, le=10_080)
    per_address: int | None = Field(None, ge=1, le=1_000_000)
    complete: Exit = Exit()
    no_consent: Exit = Exit()
    screened_out: Exit = Exit()
    failed_checks: Exit = Exit()
    full: Exit = Exit()

    @model_validator(mode="after")
    def check_exits(self) -> Self:
        if self.recruiter == "prolific" and not (self.complete.code or self.complete.url):
            raise BadKey("complete.code", "is missing. Copy the completion code from Prolific.")
        if self.recruiter == "connect" and not (self.complete.code or self.complete.url):
            raise BadKey("complete.code", "is missing. Copy the project's code or redirect URL.")
        if self.recruiter == "sona" and "{id}" not in self.complete.url:
            raise BadKey("complete.url", "should be Sona's credit URL, ending in survey_code={id}.")
        return self

    @property
    def contract(self) -> Recruiter:
        return RECRUITERS[self.recruiter]

    @property
    def address_limit(self) -> int:
        """How many visits one address may start in a day through an open link."""
        return self.per_address or max(1, min(self.raters - 1, max(3, self.raters // 5)))

    def find_exit(self, outcome: str, recruit: str) -> dict[str, str]:
        """Give an outcome's code and return address. No outcome borrows those of another."""
        chosen: Exit = getattr(self, outcome, Exit())
        code = chosen.code or ""
        url = chosen.url or (self.contract.return_url if code else "")
        url = url.replace("{code}", quote(code, safe="")).replace("{id}", quote(recruit, safe=""))
        return {"code": code, "url": url}


class Question(Section):
    question: Markdown
    options: list[Line] = Field(min_length=2, max_length=50)
    accept: list[Line] | None = Field(None, min_length=1)  # all of them, if not given

    @model_validator(mode="after")
    def check_accepted(self) -> Self:
        for answer in self.accept or []:
            if answer not in self.options:
                raise BadKey("accept", f"'{answer}' is no option. {suggest(answer, self.options)}")
        return self


class Texts(Section):
    """Each replaces a default that the rater's templates hold."""

    title: Line | None = None
    consent: Markdown | None = None
    adult: Line | None = None
    agree: Line | None = None
    contact: Markdown | None = None
    identification_instructions: Markdown | None = None
    identification_question: Line | None = None
    preference_instructions: Markdown | None = None
    preference_question: Line | None = None
    comment: Markdown | None = None
    debrief: Markdown | None = None
    thanks: Markdown | None = None
    no_consent: Markdown | None = None
    screened_out: Markdown | None = None
    full: Markdown | None = None
    paused: Markdown | None = None
    withdrawn: Markdown | None = None


class Display(Section):
    language: str = Field("en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$")
    min_px: int = Field(0, ge=0, le=512)
