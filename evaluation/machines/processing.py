"""What a platform, or an attacker, does to a photo before a recognizer sees it."""

from pydantic import Field

from protection.schema import Section


class Processing(Section):
    """The steps apply in this order."""

    scale: float | None = Field(None, ge=0.01, le=1)  # of the width and height
    blur: float | None = Field(None, gt=0, le=100)  # a Gaussian's deviation, in pixels
    jpeg: int | None = Field(None, ge=1, le=100)  # the quality

    def describe(self) -> str:
        steps = [
            self.scale and f"downscaling to {100 * self.scale:g}%",
            self.blur and f"a blur of {self.blur:g} px",
            self.jpeg and f"JPEG {self.jpeg}",
        ]
        return ", then ".join(step for step in steps if step)
