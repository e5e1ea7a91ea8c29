import numpy as np
import pytest
import torch
from PIL import Image

from protection import engine
from protection.decoys import Decoys
from protection.engine.costs import Ssim
from protection.errors import UserError
from protection.management.options import read_methods
from protection.methods import METHODS, Blur, Fawkes, PrivacyGan, Retouch, expand_name
from protection.recognizers import DLIB, MOBILEFACENET
from protection.recognizers.runner import load_recognizer
from protection.shipped import SHIPPED_PHOTOS
from protection.weights import LPIPS_BACKBONE
from tests.protection.faces import DECOYS, crop, levels, protect
from tests.tools import facestudy, need_weights, orl

RECIPES = {
    "retouch": ("retouch", {"steps": 10}),
    "fawkes": ("fawkes", {"mode": "mid", "steps": 30}),
    "fawkes targeted": ("fawkes", {"mode": "mid", "steps": 30, "targeted": True}),
    "lowkey": ("lowkey", {"steps": 8, "rate": 0.004}),
    "privacygan": ("privacygan", {"k": 1, "steps": 6, "rate": 0.05}),
    "anonymize": ("anonymize", {}),
    "blur": ("blur", {}),
    "pixelate": ("pixelate", {}),
}


@pytest.mark.parametrize(("name", "settings"), RECIPES.values(), ids=RECIPES)
def test_each_method_moves_the_saved_face_further_than_another_photo_does(tmp_path, name, settings):
    need_weights(*(each for each in METHODS.get(name)().weights if each is not LPIPS_BACKBONE))
    [saved] = protect(tmp_path, name, settings, [1])
    original, protected = crop(orl(1)), crop(saved, like=orl(1))
    vectors = load_recognizer(DLIB).embed(torch.cat([original, protected, crop(orl(1, 3))]))
    assert vectors[0] @ vectors[1] < vectors[0] @ vectors[2]
    if METHODS.get(name).uses_surrogates:
        assert Ssim(original)(protected) > 0.85


@pytest.mark.parametrize(("settings", "dssim"), [({}, 0.004), ({"dssim": 0.008}, 0.008)])
def test_fawkes_keeps_to_its_limits(tmp_path, settings, dssim):
    [saved] = protect(tmp_path, "fawkes", {"mode": "low", **settings}, [1])
    assert np.abs(levels(saved) - levels(orl(1))).max() <= 15
    assert 0.5 < engine.Dssim(crop(orl(1)))(crop(saved, like=orl(1))) / dssim < 1.5


def test_a_stronger_retouch_changes_more_and_hides_better(tmp_path):
    need_weights(MOBILEFACENET.weights)
    faces = [crop(orl(1))]
    for level in "low", "high":
        settings = {"strength": level, "steps": 12}
        [saved] = protect(tmp_path / level, "retouch", settings, [1], [MOBILEFACENET, DLIB])
        faces.append(crop(saved, like=orl(1)))
    own, low, high = load_recognizer(MOBILEFACENET).embed(torch.cat(faces))
    assert own @ high < own @ low < 0.8
    assert 0.9 < Ssim(faces[0])(faces[2]) < Ssim(faces[0])(faces[1])


@pytest.mark.parametrize(("typed", "strength"), [("Medium", 1), (" HIGH", 1.5), ("0.8", 0.8)])
def test_strength_is_a_word_or_a_number(typed, strength):
    assert Retouch(strength=typed).strength == strength


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("VQGAN", ("vqgan", 0.03, 1000)),
        ("StyleGAN", ("stylegan", 0.03, 128)),
        ("VQGAN_0.005_128", ("vqgan", 0.005, 128)),
        ("vqgan_128_0.04", ("vqgan", 0.04, 128)),
        ("StyleGAN_0.02 1000", ("stylegan", 0.02, 1000)),
    ],
)
def test_the_papers_names_are_presets(name, settings):
    method, preset = expand_name(name)
    built = PrivacyGan(**preset)
    assert (method, (built.generator, built.k, built.steps)) == ("privacygan", settings)


def test_a_chain_gives_each_setting_to_its_method():
    settings = [("sigma", "2"), ("Fawkes.steps", "3")]
    assert read_methods("Blur + retouch+fawkes", settings) == [
        Blur(sigma=2),
        Retouch(),
        Fawkes(steps=3),
    ]
    with pytest.raises(UserError, match=r"as in retouch\.steps"):
        read_methods("retouch+fawkes", [("steps", "3")])


def test_a_chain_applies_its_methods_in_order(tmp_path):
    def roughness(chain):
        saved = facestudy("protect", orl(1), "--out", tmp_path, "--method", chain, "--no-check").out
        return np.abs(np.diff(np.asarray(Image.open(saved.strip()), int)[40:90, 30:60])).max()

    assert roughness("pixelate+blur") < 8 < roughness("blur+pixelate")


def test_the_anonymizer_keeps_the_photos_light_and_its_background(tmp_path):
    [saved] = protect(tmp_path, "anonymize", {}, [1])
    before, after = levels(orl(1)), levels(saved)
    assert abs(before.mean() - after.mean()) < 2
    assert np.abs(before - after)[45:90, 25:65].mean() > 8
    assert (before == after)[:15].all()


def test_decoys_are_never_people_of_the_experiment(tmp_path):
    assert DECOYS.strangers == [f"s0{number}" for number in range(3, 9)]
    Image.open(orl(3, 4)).resize((300, 365)).convert("RGB").save(tmp_path / "ada.jpg")
    (tmp_path / "S05").mkdir()
    Image.open(orl(40)).save(tmp_path / "S05" / "new.png")
    decoys = Decoys(None, [tmp_path / "ada.jpg", tmp_path / "S05" / "new.png"])
    assert set(decoys.people) - set(decoys.strangers) == {"s03", "s05", "s40"}
    with pytest.raises(UserError, match="--decoys"):
        Decoys(None, list(SHIPPED_PHOTOS.glob("*/03.png"))).list_strangers()
