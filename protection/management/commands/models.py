from argparse import ArgumentParser
from typing import Any

from protection.errors import UserError, suggest
from protection.management import base
from protection.methods import METHODS
from protection.progress import say
from protection.recognizers import RECOGNIZERS
from protection.weights import Weights, models_folder


class Command(base.Command):
    help = "List the models and which are installed, or download those that are missing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["list", "pull"], nargs="?", default="list")
        parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")

    def handle(self, *, action: str, names: list[str], **options: Any) -> None:
        models = list_models()
        chosen = " ".join(names).lower().replace(",", " ").split() or list(models)
        for name in chosen:
            if name not in models:
                raise UserError(f"'{name}' is not a known model. {suggest(name, models)}")
        failures = []
        for name in chosen:
            role, files = models[name]
            try:
                for weights in files:
                    if action == "pull" and not weights.locate():
                        weights.pull()
            except UserError as error:
                failures.append(str(error))
            state = "installed" if all(weights.locate() for weights in files) else "missing"
            print(f"{name:<15} {state:<10} {role:<16} {files[0].license}")
        say(f"The models folder is {models_folder()}.")
        if failures:
            raise UserError("\n".join(failures))


def list_models() -> dict[str, tuple[str, list[Weights]]]:
    models = {name: ("recognizer", [card.weights]) for name, card in RECOGNIZERS.parts.items()}
    for name, method in METHODS.parts.items():
        for weights in method.weights:
            models.setdefault(weights.model, (f"for {name}", []))[1].append(weights)
    return models
