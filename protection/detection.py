"""Finding faces and their five landmarks, with MTCNN."""

import functools
from dataclasses import dataclass

import numpy as np
import torch
from facenet_pytorch import MTCNN
from PIL import Image

from protection.errors import PhotoError

MIN_CONFIDENCE = 0.9
# A scan is (the longer side that the photo is reduced to, the smallest face in that image).
FINE_SCAN = (1600, 20)
QUICK_SCAN = (256, 40)
CLOSE_SCAN = (512, 20)
SURROUND = 1.5  # how far around a known face to look for it again, in its heights


@dataclass(frozen=True)
class Face:
    landmarks: np.ndarray  # 5 x 2 in the photo's pixels: eyes, nose, corners of the mouth
    size: float

    @property
    def center(self) -> np.ndarray:
        return self.landmarks.mean(axis=0)

    def resize(self, before: tuple[int, int], after: tuple[int, int]) -> "Face":
        """Follow the face as its photo goes from one size to another."""
        scale = np.array(after) / before
        return Face((self.landmarks + 0.5) * scale - 0.5, self.size * scale[1])


@functools.cache
def load_detector(min_face: int) -> MTCNN:
    # It stays on the CPU: it is small, and waits on the host between its three stages.
    return MTCNN(min_face_size=min_face, keep_all=True).eval()


def find_faces(pixels: Image.Image, scan: tuple[int, int] = FINE_SCAN) -> list[Face]:
    longest, min_face = scan
    small = pixels
    if max(pixels.size) > longest:
        size = np.maximum(1, np.array(pixels.size) * longest // max(pixels.size))
        small = pixels.resize(tuple(size), Image.Resampling.BILINEAR, reducing_gap=2)
    if min(small.size) <= min_face:
        return []
    with torch.inference_mode():
        boxes, scores, points = load_detector(min_face).detect(small.convert("RGB"), landmarks=True)
    if boxes is None:
        return []
    return [
        Face(marks.astype(float), float(box[3] - box[1])).resize(small.size, pixels.size)
        for box, score, marks in zip(boxes, scores, points, strict=True)
        if score >= MIN_CONFIDENCE
    ]


def find_subject(pixels: Image.Image) -> Face:
    return choose_subject(find_faces(pixels, QUICK_SCAN) or find_faces(pixels), pixels.size)


def choose_subject(faces: list[Face], size: tuple[int, int]) -> Face:
    """Take the person meant: the large face nearest the center."""
    if not faces:
        raise PhotoError("no face found")
    largest = max(face.size for face in faces)
    center = np.array(size) / 2
    large = [face for face in faces if face.size >= largest / 2]
    return min(large, key=lambda face: float(np.linalg.norm(face.center - center)))


def find_again(pixels: Image.Image, expected: Face) -> Face | None:
    """Find the face at a known place in an edited photo, so that no bystander is taken for it."""
    reach = SURROUND * expected.size
    corner = np.clip(expected.center - reach, 0, np.array(pixels.size) - 1).astype(int)
    end = np.clip(expected.center + reach, corner + 1, pixels.size).astype(int)
    around = pixels.crop((*corner.tolist(), *end.tolist()))
    for scan in QUICK_SCAN, CLOSE_SCAN:
        for face in find_faces(around, scan):
            face = Face(face.landmarks + corner, face.size)
            near = np.linalg.norm(face.center - expected.center) < expected.size / 3
            if near and face.size > expected.size / 2:
                return face
    return None
