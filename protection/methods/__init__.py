"""Ways to protect a photo. Their settings can be checked without importing torch."""

from typing import Any

from protection.methods.base import Method
from protection.methods.controls import Anonymize, Blur, Pixelate
from protection.methods.fawkes import Fawkes
from protection.methods.lowkey import LowKey
from protection.methods.partialface import PartialFace
from protection.methods.privacygan import PrivacyGan, read_preset
from protection.methods.retouch import Retouch
from protection.registry import Registry

METHODS: Registry[type[Method]] = Registry(
    "method",
    {
        "retouch": Retouch,
        "privacygan": PrivacyGan,
        "fawkes": Fawkes,
        "lowkey": LowKey,
        "partialface": PartialFace,
        "anonymize": Anonymize,
        "blur": Blur,
        "pixelate": Pixelate,
    },
)


def expand_name(typed: str) -> tuple[str, dict[str, Any]]:
    """Give a method's own name, and the settings that a preset's name stands for."""
    name = typed.strip().lower()
    preset = None if name in METHODS.parts else read_preset(name)
    return ("privacygan", preset) if preset else (name, {})
