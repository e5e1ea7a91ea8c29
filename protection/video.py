"""Face crops from a video, by the rules of the PrivacyGAN paper's section 4.2."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
from PIL import Image, ImageStat

from protection.detection import QUICK_SCAN, choose_subject, find_faces
from protection.errors import PhotoError


@dataclass(frozen=True)
class Rules:
    count: int  # crops for each video
    size: int  # a crop's side. A smaller face is passed over, never enlarged.
    margin: int  # added to the face's height, half on each side
    gap: int  # the frames that lie between two crops, at least
    brightness: float  # a frame's least mean, of 255


def cut_face(frame: Image.Image, rules: Rules) -> Image.Image:
    if ImageStat.Stat(frame.convert("L")).mean[0] < rules.brightness:
        raise PhotoError(f"darker than {rules.brightness:g}")
    face = choose_subject(find_faces(frame, QUICK_SCAN), frame.size)
    side = face.size + rules.margin
    if side < rules.size:
        raise PhotoError(f"face and margin under {rules.size} px")
    if side > min(frame.size):
        raise PhotoError("face and margin larger than the frame")
    left, top = (
        min(max(0, middle - side / 2), limit - side)
        for middle, limit in zip(face.center, frame.size, strict=True)
    )
    box = left, top, min(left + side, frame.width), min(top + side, frame.height)
    return frame.resize((rules.size, rules.size), Image.Resampling.LANCZOS, box)


def scan_video(path: Path, rules: Rules, faults: Counter[str]) -> Iterator[tuple[int, Image.Image]]:
    """Give each good frame's number and crop, skipping the gap after it."""
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        number, wanted = -1, 0
        while video.grab():
            number += 1
            if number < wanted or (pixels := video.retrieve()[1]) is None:
                continue
            if min(pixels.shape[:2]) < rules.size:
                height, width = pixels.shape[:2]
                raise PhotoError(
                    f"its frames are {width} x {height}, too small for --size {rules.size}"
                )
            try:
                yield (
                    number,
                    cut_face(Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)), rules),
                )
                wanted = number + rules.gap + 1
            except PhotoError as fault:
                faults[str(fault)] += 1
        if number < 0:
            raise PhotoError("cannot be read as a video")
    finally:
        video.release()


def draw_crops(path: Path, rules: Rules, seed: int) -> dict[int, Image.Image]:
    """Draw among the good frames, keeping no more of them in memory than are wanted."""
    lots, faults = random.Random(f"{seed} {path.name}"), Counter[str]()
    kept: list[tuple[float, int, Image.Image]] = []
    for number, crop in scan_video(path, rules, faults):
        kept = sorted([*kept, (lots.random(), number, crop)])[: rules.count]
    if len(kept) < rules.count:
        causes = "".join(f"; {count} frames: {fault}" for fault, count in faults.most_common())
        raise PhotoError(f"has {len(kept)} of the {rules.count} frames wanted{causes}")
    return {number: crop for _, number, crop in kept}
