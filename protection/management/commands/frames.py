from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from protection.errors import PhotoError, UserError
from protection.files import find_files, hash_values
from protection.management import base
from protection.progress import Advance, progress_bar, say

SUFFIXES = {".mp4", ".m4v", ".mov", ".mpg", ".mpeg", ".avi", ".mkv", ".webm", ".wmv", ".mts"}
RULES = {
    "count": (5, 1, "crops for each person"),
    "size": (456, 16, "a crop's side, and the least that face and margin must span"),
    "margin": (100, 0, "pixels added to the face's height"),
    "gap": (10, 0, "frames between two crops, at least"),
    "brightness": (70, 0, "a frame's least mean, of 255"),
}


class Command(base.Command):
    help = "Cut face crops from videos into a folder per person, by the PrivacyGAN paper's rules."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "source",
            type=Path,
            metavar="SRC",
            help="a video, or a folder with a video or a folder per person",
        )
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        for name, (default, least, words) in RULES.items():
            kind = base.within(least, 10_000, int)
            parser.add_argument(
                f"--{name}", type=kind, default=default, help=f"{words} ({default})"
            )
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, *, source: Path, out: Path, seed: int, **options: Any) -> None:
        people = group_videos(source, seed)
        base.require_empty(out)

        from protection.photos import Photo, write_photo
        from protection.video import Rules, draw_crops
        from protection.workers import map_batches

        rules, problems = Rules(**{name: options[name] for name in RULES}), {}

        def cut(person: str) -> bool:
            """All of a person's crops come from one video, the first that has enough."""
            for video in people[person]:
                try:
                    for number, crop in draw_crops(video, rules, seed).items():
                        write_photo(Photo(crop), out / person / f"{video.stem}-{number:05}.png")
                    return True
                except PhotoError as error:
                    problems[video] = str(error)
            return False

        def work(names: Sequence[str], advance: Advance) -> list[bool]:
            done = [cut(name) for name in names]
            advance(len(names))
            return done

        with progress_bar("Cutting faces", len(people)) as advance:
            done = sum(map_batches(work, list(people), 1, advance))
        for video, problem in sorted(problems.items()):
            say(f"{video}: {problem}")
        print(f"{out}: {done * rules.count} crops of {done} people")
        if done < len(people):
            raise UserError(f"{len(people) - done} of {len(people)} people were left out.")


def group_videos(source: Path, seed: int) -> dict[str, list[Path]]:
    if source.is_file():
        return {source.stem: [source]}
    people: dict[str, list[Path]] = {}
    for video in sorted(
        find_files(source, SUFFIXES, "videos"), key=lambda v: hash_values(seed, v.name)
    ):
        people.setdefault(video.parts[0] if video.parent.parts else video.stem, []).append(
            source / video
        )
    return people
