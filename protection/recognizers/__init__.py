"""Face recognizers. Cards describe them without importing torch."""

from collections.abc import Iterable

from protection.recognizers.card import Card
from protection.recognizers.frbench_cards import NAMED, make_frbench_card
from protection.recognizers.own import Recognizers
from protection.weights import PackagedWeights, Weights

DLIB = Card(
    name="dlib",
    weights=PackagedWeights(
        "dlib",
        "models/dlib_face_recognition_resnet_model_v1.dat",
        "face_recognition_models",
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
        "public domain",
    ),
    loader="protection.recognizers.dlib:load_dlib",
    size=(150, 150),
    box=(11.5, 24, 106, 106),
    mean=(122.782, 117.001, 104.298),
    deviation=(256, 256, 256),
    threshold=0.928,
)
MOBILEFACENET = Card(
    name="mobilefacenet",
    weights=Weights(
        "mobilefacenet",
        "mobilefacenet.onnx",
        "https://raw.githubusercontent.com/foamliu/MobileFaceNet/"
        "a6cc9032a659b615f477833e1a70b5e7931bcccc/weights/MobileFaceNet.onnx",
        "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507",
        "Apache-2.0",
    ),
    mean=(123.675, 116.28, 103.53),
    deviation=(58.395, 57.12, 57.375),
    threshold=0.337,
)
FACENET = Card(
    name="facenet",
    weights=Weights(
        "facenet",
        "facenet.pt",
        "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
        "20180402-114759-vggface2.pt",
        "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
        "MIT; trained on VGGFace2",
    ),
    loader="protection.recognizers.facenet:load_facenet",
    size=(160, 160),
    box=(6, 4, 116, 124),
    threshold=0.561,
)

CORE = [DLIB, MOBILEFACENET, FACENET]
OPTIONAL = [make_frbench_card(name, key) for name, key in NAMED.items()]

RECOGNIZERS = Recognizers("recognizer", {card.name: card for card in CORE + OPTIONAL})


def require_cards(names: Iterable[str]) -> list[Card]:
    """Look recognizers up by name, and fail before any work if one is not installed."""
    cards = list(dict.fromkeys(RECOGNIZERS.get(name) for name in names))
    for card in cards:
        card.weights.require()
    return cards


def list_installed() -> list[Card]:
    return keep_installed(RECOGNIZERS.parts.values())


def keep_installed(cards: Iterable[Card]) -> list[Card]:
    return [card for card in cards if card.weights.locate()]
