"""What raters are asked, and whose answers are analyzed."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from protection.schema import BadKey, Section
from studies.spec.fields import Line

MAX_TRIALS = 1000


class Task(Section):
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)  # scored ones, for each rater
    practice: int = Field(1, ge=0, le=20)
    attention: int = Field(1, ge=0, le=20)
    gold: int = Field(0, ge=0, le=20)
    repeats: int = Field(0, ge=0, le=100)
    conditions: list[Line] | None = Field(None, min_length=1)

    @property
    def unscored(self) -> int:
        return self.practice + self.attention + self.gold + self.repeats


class Preference(Task):
    pairs: list[tuple[Line, Line]] | None = Field(None, min_length=1)

    @field_validator("trials")
    @classmethod
    def check_even(cls, trials: int | None) -> int | None:
        if trials and trials % 2:
            raise ValueError(
                f"{trials} is odd, so a rater could not see both sides equally often."
                f" The nearest valid value is {trials + 1}."
            )
        return trials

    @model_validator(mode="after")
    def check_choice(self) -> Self:
        if self.pairs and self.conditions:
            raise BadKey("pairs", "cannot be given together with `conditions`. Keep one.")
        return self


class Identification(Task):
    foils: Literal["similar", "random"] = "similar"
    confidence: bool = False


class Tasks(Section):
    identification: Identification | None = None
    preference: Preference | None = None

    def in_order(self) -> dict[str, Task]:
        """Identification comes first, because preference trials teach the faces."""
        return {name: task for name, task in self if task}


class Exclude(Section):
    """A rater who breaks a rule is left out of the analysis. It has no bearing on their pay."""

    max_failed_attention: int | None = Field(None, ge=0, le=40)
    min_gold_accuracy: float | None = Field(None, ge=0, le=1)
    min_consistency: float | None = Field(None, ge=0, le=1)
    min_median_ms: int | None = Field(None, ge=0, le=60_000)
