import numpy as np
import pytest
from sklearn.metrics import roc_curve

from evaluation.machines.verification import Pairs, verify_pairs
from protection.errors import UserError


def embed(people, noise):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(people.max() + 1, 32))[people]
    vectors += noise * random.normal(size=vectors.shape)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_pairs_are_balanced_and_no_person_is_in_two_folds():
    people = np.repeat(np.arange(45), np.arange(45) % 4 + 1)
    pairs = Pairs.draw(people)
    assert [pairs.same[pairs.folds == fold].mean() for fold in range(10)] == [0.5] * 10
    seen = {*zip(people[pairs.first], pairs.folds, strict=True)}
    seen |= {*zip(people[pairs.second], pairs.folds, strict=True)}
    assert len(seen) == len({person for person, _ in seen})
    with pytest.raises(UserError, match="at least 20 people"):
        Pairs.draw(people[:20])


def test_accuracy_and_true_accepts_match_the_roc_curve():
    people = np.repeat(np.arange(200), 4)
    vectors = embed(people, noise=1)
    accuracy, loose, strict = verify_pairs(vectors, vectors, Pairs.draw(people), 0.95)
    a, b = np.triu_indices(len(people), 1)
    false, true, _ = roc_curve(people[a] == people[b], (vectors @ vectors.T)[a, b])
    assert accuracy["estimate"] == pytest.approx((true + 1 - false).max() / 2, abs=0.01)
    assert loose["estimate"] == pytest.approx(true[false <= 1e-3].max(), abs=0.003)
    assert strict["estimate"] == pytest.approx(true[false <= 1e-4].max(), abs=0.003)


def test_noise_is_at_chance_and_a_rate_too_rare_to_see_is_empty():
    people = np.repeat(np.arange(25), 4)
    vectors = embed(people, noise=1000)
    accuracy, _, strict = verify_pairs(vectors, vectors, Pairs.draw(people), 0.95)
    assert accuracy["low"] < 0.5 < accuracy["high"]
    assert (strict["estimate"], "10,000 pairs" in strict["note"]) == (None, True)
