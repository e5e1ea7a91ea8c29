from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from protection.errors import UserError, suggest
from protection.generators import GENERATORS
from protection.management import base
from protection.progress import say
from protection.recognizers import OPTIONAL, RECOGNIZERS, require_cards
from protection.weights import LPIPS_BACKBONE, OwnWeights, Weights, models_folder

LARGE = {"vae", "vqgan", *(card.name for card in OPTIONAL)}  # pulled only when named
QUANTIZED = "sd-vae-kmeans"
MAX_QUANTIZED_PHOTOS = 100
POOR_RECALL = 0.8


class Command(base.Command):
    help = "List, download, check or build models."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        for action, words in (
            ("list", "say what is installed"),
            ("pull", "download what is missing"),
        ):
            actions.add_parser(action, help=words).add_argument("names", nargs="*", metavar="NAME")
        check = actions.add_parser("check", help="score a recognizer, and test its card")
        check.add_argument("name", metavar="NAME")
        check.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder per person")
        check.add_argument("--people", type=base.within(2, 1000, int), default=40)
        quantize = actions.add_parser("quantize", help=f"build {QUANTIZED}, a VQGAN, from the VAE")
        quantize.add_argument("photos", type=Path, metavar="PHOTOS", help="faces to fit codes to")
        quantize.add_argument("--codes", type=base.within(2, 8192, int), default=1024)

    def handle(self, *, action: str | None, **options: Any) -> None:
        if action == "check":
            check_card(options["name"], options["photos"], options["people"])
        elif action == "quantize":
            quantize(options["photos"], options["codes"])
        else:
            show_models(options.get("names", []), pull=action == "pull")


def list_models() -> dict[str, tuple[str, tuple[Weights, ...]]]:
    return (
        {name: ("recognizer", (card.weights,)) for name, card in RECOGNIZERS.parts.items()}
        | {name: ("generator", card.weights) for name, card in GENERATORS.parts.items()}
        | {"lpips": ("image quality", (LPIPS_BACKBONE,))}
    )


def show_models(names: list[str], pull: bool) -> None:
    models, cards, failures = list_models(), RECOGNIZERS.list_files(), []
    named = " ".join(names).lower().replace(",", " ").split()
    for name in named or dict.fromkeys([*models, *cards]):
        try:
            if name in cards:
                RECOGNIZERS.get(name)  # It raises if the card has a mistake.
            if name not in models:
                raise UserError(f"'{name}' is not a known model. {suggest(name, models)}")
            for weights in models[name][1]:
                usual = name not in LARGE and not isinstance(weights, OwnWeights)
                if pull and (named or usual) and not weights.locate():
                    weights.pull()
        except UserError as error:
            failures.append(str(error))
        if name in models:
            role, files = models[name]
            state = "installed" if all(weights.locate() for weights in files) else "missing"
            print(f"{name:<22} {state:<10} {role:<14} {files[0].license}")
    say(f"The models folder is {models_folder()}.")
    if failures:
        raise UserError("\n".join(failures))


def check_card(name: str, photos: Path, people: int) -> None:
    from evaluation.machines.attack import Attacker
    from evaluation.machines.cards import CLEARLY_BETTER, list_rivals, score_card
    from evaluation.machines.embedding import Embedder
    from evaluation.machines.photosets import draw_albums, read_photo_set

    [card] = require_cards([name])
    albums = draw_albums(read_photo_set(photos, None, {}), seed=0)[:people]
    cards, entries = [card, *list_rivals(card)], [e for album in albums for e in album[:4]]
    seen = Attacker.gather(Embedder(cards, {}), entries).originals
    scores = {each.name: score_card(seen, each.name) for each in cards}
    print(f"Recall@1  Separation (d')  On {len(seen)} photos of {len(albums)} people")
    for label, score in scores.items():
        words = f"{label}, as its card is" if label == card.name else f"with {label}"
        print(f"{score.recall:8.1%}  {score.separation:15.2f}  {words}")
    own, best = scores[card.name], max(scores, key=lambda label: scores[label].separation)
    if (
        scores[best].separation > max(0, CLEARLY_BETTER * own.separation)
        and scores[best].recall >= POOR_RECALL
    ):
        raise UserError(f"'{card.name}' does better with {best}. Change its card, and check again.")
    if own.recall < POOR_RECALL:
        raise UserError(f"'{card.name}' finds few people. Check its card's size, box and scaling.")
    if abs(scores[cards[1].name].separation - own.separation) < 0.002:
        say("These photos have too little color to test the channel order.")
    print(f"One pair of strangers in 1,000 passes threshold = {own.threshold:.3f}.")


def quantize(photos: Path, codes: int) -> None:
    import torch

    from protection.decoys import Decoys
    from protection.device import choose_device
    from protection.generators import VAE
    from protection.generators.base import load_generator
    from protection.generators.diffusers import quantize_vae

    faces = Decoys(photos, most=MAX_QUANTIZED_PHOTOS).list_strangers()
    say(f"Fitting {codes} codes to {len(faces)} faces.")
    latents = [load_generator(VAE).encode(face.crop[None].to(choose_device())) for face in faces]
    quantize_vae(torch.cat(latents), codes, models_folder() / QUANTIZED)
    print(models_folder() / QUANTIZED)
    say(f"Use it with generator=vqgan and checkpoint={QUANTIZED}.")
