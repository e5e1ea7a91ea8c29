"""Arguments that the commands which print tables share."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

import platformdirs

from evaluation.machines.processing import Processing
from evaluation.output.text import FORMATS
from protection.management.base import split_setting


def read_share(text: str) -> float:
    """Take 0.95, 95 and 95% alike."""
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not a number") from None
    share = number / 100 if number >= 1 or text.endswith("%") else number
    if not 0 < share < 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return share


def read_level(text: str) -> float:
    if read_share(text) < 0.5:
        raise ArgumentTypeError(f"{text} is too low. Give the coverage, such as 0.95")
    return read_share(text)


def add_level(parser: ArgumentParser) -> None:
    parser.add_argument("--level", type=read_level, default=0.95, help="of intervals (0.95)")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", type=str.lower, choices=FORMATS, default="text")


def add_attack(parser: ArgumentParser) -> None:
    parser.add_argument("--confounders", type=Path, metavar="DIR", help="more gallery photos")
    parser.add_argument("--scale", metavar="SHARE", help="downscale before the attack, as by 0.5")
    parser.add_argument("--blur", metavar="PIXELS", help="then blur")
    parser.add_argument("--jpeg", metavar="QUALITY", help="then save as JPEG, as at 85")
    parser.add_argument("--no-cache", action="store_true", help="keep no embeddings on disk")


def read_processing(options: dict[str, Any]) -> Processing:
    return Processing.parse({key: options[key] for key in Processing.model_fields}, "The option")


def choose_cache(options: dict[str, Any]) -> Path | None:
    """Embeddings identify people, so their folder is private."""
    if options["no_cache"]:
        return None
    default = platformdirs.user_cache_path("facestudy") / "embeddings"
    folder = Path(os.environ.get("FACESTUDY_CACHE") or default).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        type=split_setting,
        action="append",
        default=[],
        metavar="OURS=THEIRS",
        help="the file's name for a column, as in rater=worker",
    )
