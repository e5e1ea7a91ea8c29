"""Simulated raters, for rehearsal. They take the same path as people, and are kept apart.

Their answers come from a toy model in which a higher LPIPS makes a photo less liked and harder to
recognize. They show that a study runs, and say nothing about what people would answer.
"""

import math
import secrets
from dataclasses import dataclass
from random import Random
from typing import Any

from django.db import transaction

from evaluation.output.layout import select
from protection.progress import progress_bar
from studies.models import Picture, Rater, Study, Trial
from studies.rating import joining, visits
from studies.rating.plan import CHOICES
from studies.rating.slots import abandon
from studies.status import require_trials


@dataclass(frozen=True)
class Persona:
    name: str
    seed: int
    damage: dict[str, float]  # each condition's LPIPS
    careless: bool
    rates_confidence: bool

    def effect(self, *keys: object) -> float:
        """Give a normal effect that is the same whenever its keys are."""
        return Random(repr((self.seed, *keys))).gauss()

    def like(self, picture: Picture) -> float:
        taste = 0.4 * self.effect(self.name, picture.condition)
        suits = 0.7 * self.effect(picture.person, picture.condition)
        return taste + suits - 12 * self.damage.get(picture.condition, 0)

    def lean(self, trial: Trial) -> float:
        """Give the logit toward "left", or toward "yes"."""
        if trial.second:
            return self.like(trial.first) - self.like(trial.second)
        same = trial.first.person == trial.reference.person
        clarity = 2.2 * math.exp(-4 * self.damage.get(trial.first.condition, 0))
        return (
            (clarity if same else -clarity)
            + 0.6 * self.effect(self.name)
            + self.effect(trial.first.photo, same)
        )

    def answer(self, trial: Trial, random: Random) -> dict[str, Any]:
        lean = self.lean(trial) + math.log(random.expovariate(1) / random.expovariate(1))
        choice = "tie" if trial.second and abs(lean) < 0.4 else CHOICES[trial.task][lean < 0]
        asked = self.rates_confidence and not trial.second
        return {
            "trial": trial.position,
            "choice": random.choice(CHOICES[trial.task])
            if self.careless
            else trial.expected or choice,
            "confidence": min(3, 1 + int(abs(lean))) if asked else None,
            "response_ms": round(random.lognormvariate(0, 0.3) * (420 if self.careless else 2500)),
            "shown_px": 320,
        }


def simulate_raters(study: Study, count: int, dropout: float = 0, careless: float = 0.1) -> int:
    """Let `count` simulated raters arrive, and say how many finished."""
    require_trials(study)
    spec = study.spec
    lpips = select(study.measurement.tables["quality"], measure="lpips")
    damage = {row["condition"]: row["estimate"] or 0 for row in lpips}
    confidence = bool(spec.tasks.identification and spec.tasks.identification.confidence)
    screening = [(each.accept or each.options)[0] for each in spec.screening]
    finished = 0
    with progress_bar("Simulating raters", count) as advance:
        for _ in range(count):
            with transaction.atomic():
                arrival = joining.identify(study, Rater.Kind.SIMULATED, {}, secrets.token_hex())
                rater = joining.join(study, arrival, screening)
                name = f"sim{study.raters.filter(kind=Rater.Kind.SIMULATED).count():05}"
                Rater.objects.filter(pk=rater.pk).update(pseudonym=name)
            random = Random(f"{spec.seed}/{name}")
            persona = Persona(name, spec.seed, damage, random.random() < careless, confidence)
            finished += take_part(rater, persona, random, drops_out=random.random() < dropout)
            advance(1)
    return finished


def take_part(rater: Rater, persona: Persona, random: Random, drops_out: bool) -> bool:
    trials = list(rater.trials.select_related("reference", "first", "second").order_by("position"))
    if drops_out:
        trials = trials[: random.randrange(len(trials) or 1)]
    visits.store_answers(rater.pk, [persona.answer(trial, random) for trial in trials])
    if drops_out:
        abandon(Rater.objects.filter(pk=rater.pk))
    else:
        visits.finish(rater)
    return not drops_out
