"""The options by which commands name a method, its settings and its surrogates."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from protection.errors import UserError, suggest
from protection.management.base import split_names, split_setting
from protection.methods import METHODS, Method, expand_name
from protection.progress import say
from protection.recognizers import DLIB, MOBILEFACENET, Card, keep_installed, require_cards

MAX_CHAIN = 10


def add_method(parser: ArgumentParser, more: str = "") -> None:
    parser.add_argument(
        "--method",
        default="retouch",
        help=f"{', '.join(METHODS.built_in)}, or a preset such as VQGAN_0.005_128{more}",
    )
    parser.add_argument(
        "--against",
        type=split_names,
        metavar="R,R",
        help="the recognizers to optimize against (default: mobilefacenet and dlib)",
    )
    parser.add_argument(
        "--set",
        type=split_setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting of the method, such as strength=high",
    )
    parser.add_argument("--decoys", type=Path, metavar="DIR", help="photos of other people")
    parser.add_argument("--seed", type=int, default=0)


def read_methods(typed: str, settings: Sequence[tuple[str, str]] = ()) -> list[Method]:
    """Read a method, or a chain such as vqgan+fawkes, whose settings are like fawkes.mode=low."""
    names = [name.strip().lower() for name in typed.split("+")]
    if len(names) > MAX_CHAIN:
        raise UserError(f"A chain has at most {MAX_CHAIN} methods.")
    chain = [expand_name(name) for name in names]
    kinds = [METHODS.get(name) for name, _ in chain]
    for key, value in settings:
        owner, _, setting = key.lower().rpartition(".")
        takers = [n for n, name in enumerate(names) if owner in ("", name, chain[n][0])]
        if not takers:
            raise UserError(f"--set {key}: '{owner}' is not in --method. {suggest(owner, names)}")
        having = [n for n in takers if setting in kinds[n].model_fields] or takers[:1]
        if len({names[n] for n in having}) > 1:
            raise UserError(f"--set {key}: say whose it is, as in {names[having[0]]}.{setting}.")
        for number in having:
            chain[number][1][setting] = value
    methods = [
        kind.parse(values, f"--set for {name}")
        for kind, (name, values) in zip(kinds, chain, strict=True)
    ]
    for method in methods:
        method.require_models()
    return methods


def choose_surrogates(methods: Sequence[Method], names: list[str] | None) -> list[Card]:
    if not any(method.uses_surrogates for method in methods):
        return []
    if names:
        return require_cards(names)
    if not MOBILEFACENET.weights.locate():
        say("Protection transfers better with two recognizers: `facestudy models pull` adds one.")
    return keep_installed([MOBILEFACENET, DLIB])
