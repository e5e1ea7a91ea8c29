"""Numbers as the researcher's pages show them."""

from django import template

from evaluation import Row
from evaluation.output.layout import EMPTY, format_level

register = template.Library()
register.filter("level", format_level)

WIDTH, HEIGHT = 240, 80  # of the plot of an estimate, as its template has them


@register.filter
def percent(share: float | None) -> str:
    return EMPTY if share is None else f"{100 * share:.0f}%"


@register.filter
def points(share: float, divisor: int = 1) -> str:
    return f"{100 * share / divisor:.0f}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


@register.filter
def trace(history: list[Row], key: str) -> str:
    """Give an SVG line through one value of each stage. `low` runs back, to close the band."""
    stages = history * 2 if len(history) == 1 else history
    line = [
        f"{WIDTH * place / (len(stages) - 1):.1f},{HEIGHT * (1 - stage[key]):.1f}"
        for place, stage in enumerate(stages)
    ]
    return " ".join(line[::-1] if key == "low" else line)
