from collections import Counter
from pathlib import Path

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from evaluation.machines.photosets import Entry
from protection.errors import UserError
from studies.preparing.design import design_tasks
from studies.preparing.pictures import list_shown
from studies.rating.plan import plan_visit
from studies.spec import StudySpec
from tests.conftest import BASE


def design(people, photos, conditions, tasks, seed=0):
    names = {f"c{n}": {"method": "blur"} for n in range(conditions)}
    spec = StudySpec.parse(BASE | {"conditions": names, "tasks": tasks, "seed": seed}, "test")
    entries = [
        Entry(f"p{p}", Path(f"p{p}/{n}"), Path(), f"{p}/{n}")
        for p in range(people)
        for n in range(photos)
    ]
    # People 0 and 1 look alike, as do 2 and 3, and so on.
    vectors = {entry: {"r": np.eye(people)[int(entry.person[1:]) // 2]} for entry in entries}
    try:
        return spec, design_tasks(spec, dict.fromkeys(["original", *names], entries), vectors)
    except UserError:
        assume(False)


def list_scored(spec, plan, slot):
    return [trial for trial in plan_visit(spec, plan, slot) if trial.kind == "scored"]


def person(shown):
    return shown[0].split("/")[0]


def spread(counts):
    return max(counts.values()) - min(counts.values())


sizes = {"people": st.integers(2, 12), "photos": st.integers(2, 4), "conditions": st.integers(1, 4)}


@given(**sizes, couples=st.integers(1, 10), slots=st.sets(st.integers(0, 50), min_size=1))
def test_sides_are_even_for_any_set_of_raters_and_no_screen_comes_twice(
    people, photos, conditions, couples, slots
):
    spec, plan = design(people, photos, conditions, {"preference": {"trials": 2 * couples}})
    sides = Counter()
    for slot in slots:
        trials = list_scored(spec, plan, slot)
        assert len({frozenset([trial.first, trial.second]) for trial in trials}) == 2 * couples
        sides.update((trial.first[1], trial.second[1]) for trial in trials)
    assert all(count == sides[right, left] for (left, right), count in sides.items())


@given(**sizes, couples=st.integers(1, 10), raters=st.integers(40, 60))
def test_each_pair_meets_each_photo_on_each_side_about_equally(
    people, photos, conditions, couples, raters
):
    spec, plan = design(people, photos, conditions, {"preference": {"trials": 2 * couples}})
    seen = Counter(
        (t.first, t.second) for slot in range(raters) for t in list_scored(spec, plan, slot)
    )
    assert spread(seen) <= 1
    assert len(seen) == min(
        2 * couples * raters, 2 * len(spec.pairs()) * len(plan["preference"]["photos"])
    )


@given(**sizes, trials=st.integers(1, 20), raters=st.integers(1, 40))
def test_identification_is_balanced_and_shows_no_probe_twice(
    people, photos, conditions, trials, raters
):
    spec, plan = design(people, photos, conditions, {"identification": {"trials": trials}})
    seen = Counter()
    for slot in range(raters):
        scored = list_scored(spec, plan, slot)
        probes = {trial.first[0] for trial in scored}
        others = [trial for trial in plan_visit(spec, plan, slot) if trial.kind != "scored"]
        assert len(probes) == trials
        assert not probes & {t.reference[0] for t in scored + others} | probes & {
            t.first[0] for t in others
        }
        same = sum(person(trial.first) == person(trial.reference) for trial in scored)
        assert abs(2 * same - trials) <= 2
        seen.update((trial.first, trial.reference) for trial in scored)
    assert spread(seen) <= 1


@given(**sizes, slot=st.integers(0, 99))
def test_every_trial_has_its_pictures_and_follows_from_the_seed(people, photos, conditions, slot):
    extras = {"practice": 2, "attention": 2, "gold": 2, "repeats": 1}
    tasks = {"preference": extras, "identification": extras}
    spec, plan = design(people, photos, conditions, tasks)
    trials = plan_visit(spec, plan, slot)
    assert {shown for t in trials for shown in (t.reference, t.first, t.second) if shown} <= set(
        list_shown(plan, True)
    )
    assert trials == plan_visit(*design(people, photos, conditions, tasks), slot)
    assert [t.task for t in trials] == sorted(t.task for t in trials)  # Identification first.
    kinds = Counter(trial.kind for trial in trials)
    assert [kinds[kind] for kind in ("practice", "attention", "gold", "repeat")] == [4, 4, 4, 2]


def test_each_pair_comes_as_early_and_as_late_as_the_others():
    spec, plan = design(12, 2, 3, {"preference": {"trials": 12}})
    openers = Counter()
    for slot in range(90):
        pairs = [frozenset([t.first[1], t.second[1]]) for t in list_scored(spec, plan, slot)]
        assert [len(set(pairs[start : start + 3])) for start in range(0, 12, 3)] == [3] * 4
        openers[pairs[0]] += 1
    assert min(openers.values()) > 20


def test_another_seed_gives_another_order():
    first, second = (plan_visit(*design(12, 2, 2, {"preference": {}}, seed), 0) for seed in (1, 2))
    assert first != second


def test_foils_look_alike_unless_random_ones_are_asked_for():
    def count_look_alikes(foils):
        items = design(12, 2, 1, {"identification": {"foils": foils}})[1]["identification"]["items"]
        pairs = [
            [int(item[role].split("/")[0][1:]) for role in ("probe", "foil")] for item in items
        ]
        assert all(own != foil for own, foil in pairs)
        return sum(own // 2 == foil // 2 for own, foil in pairs)

    assert count_look_alikes("similar") == 12
    assert count_look_alikes("random") < 6


def test_only_the_listed_pairs_are_compared():
    spec, plan = design(6, 2, 3, {"preference": {"pairs": [["C0", "original"], ["c1", "c2"]]}})
    pairs = {
        frozenset([t.first[1], t.second[1]])
        for slot in range(5)
        for t in list_scored(spec, plan, slot)
    }
    assert pairs == {frozenset(["c0", "original"]), frozenset(["c1", "c2"])}
