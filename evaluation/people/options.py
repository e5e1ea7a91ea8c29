from typing import Literal, Self

from pydantic import Field, model_validator

from protection.schema import BadKey, Section


class Analysis(Section):
    """The choices that an analysis leaves to the researcher."""

    level: float = Field(0.95, ge=0.5, le=0.9999)
    margin: float = Field(0.1, ge=0.001, le=0.499)  # a share this near a half is "as good as"
    ties: Literal["half", "davidson"] = "half"
    units: Literal["logit", "jod"] = "logit"

    @model_validator(mode="after")
    def check_scale(self) -> Self:
        if (self.ties, self.units) == ("davidson", "jod"):
            raise BadKey("units", "JOD units count a tie as half, so `ties` must be 'half'.")
        return self
