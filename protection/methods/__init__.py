"""Ways to protect a photo. Their settings can be checked without importing torch."""

from protection.methods.base import Method
from protection.methods.controls import Blur, Pixelate
from protection.methods.fawkes import Fawkes
from protection.methods.privacygan import PrivacyGan
from protection.methods.retouch import Retouch
from protection.registry import Registry

METHODS: Registry[type[Method]] = Registry(
    "method",
    {
        "retouch": Retouch,
        "privacygan": PrivacyGan,
        "fawkes": Fawkes,
        "blur": Blur,
        "pixelate": Pixelate,
    },
)
