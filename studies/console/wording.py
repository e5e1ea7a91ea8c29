"""Labels and hints for the study form. A key that is not here is shown by its own name."""

WORDS = {
    "title": ("Title", "Heads the report. Raters never see it."),
    "slug": ("Slug", "Names the study in addresses and files. By default, it follows the title."),
    "seed": ("Seed", "Decides the people drawn, the protection's noise and each rater's trials."),
    "photos.folder": ("Photo set", ""),
    "photos.people": ("People to protect", "Empty for all. The rest stay in the gallery."),
    "photos.per_person": ("Photos of each", "Empty for all. Identification needs two."),
    "photos.confounders": ("Confounders", "More gallery photos, of other people."),
    "photos.decoys": ("Decoys", "Other people for methods to aim at, in place of shipped faces."),
    "photos.attributes": ("Attributes", "A photo set's table, for results by group."),
    "recognizers.against": ("Optimize against", "The surrogates that methods may use."),
    "recognizers.held_out": ("Hold out", "No method sees these, so they measure transfer."),
    "conditions.folder": ("Its photo set", "Matched to the originals by folder and name."),
    "conditions.against": ("Its own surrogates", "With none ticked, it has the study's."),
    "conditions.after": ("Works on", "Another condition's photos, to chain two methods."),
    "conditions.calibrate": (
        "Calibrate to",
        "A transfer recall such as 30%, or a condition's name.",
    ),
    "conditions.missing": ("A missing version", "Is skipped, or scored as the original."),
    "conditions.strength": ("Strength", "A number, or low, medium or high."),
    "conditions.checkpoint": ("Checkpoint", "A name in the server's models folder."),
    "conditions.steps": ("Steps", "More take longer."),
    "conditions.k": ("K", "The weight of privacy against looks."),
    "conditions.rate": ("Learning rate", ""),
    "conditions.sigma": ("Sigma", "In pixels of a 128-pixel face."),
    "conditions.cells": ("Cells", "Across the face."),
    "attack.scale": ("Scale down to", "From 0.01 to 1."),
    "attack.blur": ("Blur, px", ""),
    "attack.jpeg": ("JPEG quality", "From 1 to 100."),
    "calibration.per_person": ("Photos of each", ""),
    "tasks.trials": ("Scored trials", "Empty for every face once, up to 40."),
    "tasks.practice": ("Practice trials", ""),
    "tasks.attention": ("Attention checks", "Each says which answer to give."),
    "tasks.gold": ("Gold trials", "Unmarked, with an obvious answer."),
    "tasks.repeats": ("Repeated trials", "Asked again at the end."),
    "tasks.conditions": ("Conditions to show", "With none ticked, it shows them all."),
    "tasks.foils": ("Other people are", "Random strangers make the task easy."),
    "tasks.confidence": ("Ask for confidence", ""),
    "recruiting.recruiter": ("Recruiter", "It cannot change after launch."),
    "recruiting.raters": ("Raters", "The study closes when this many have finished."),
    "recruiting.idle_minutes": ("Idle minutes", "After this long, a rater's slot is reissued."),
    "recruiting.per_address": ("Visits from one address", "In a day. Raise it for a class or lab."),
    "complete.code": ("Completion code", "Prolific and Connect give you one."),
    "complete.url": ("Return address", "Sona's credit URL ends in survey_code={id}."),
    "screening.options": ("Options", "One on each line."),
    "screening.accept": ("Accepted answers", "Any other ends the visit. Empty accepts all."),
    "exclude.max_failed_attention": ("Most failed attention checks", ""),
    "exclude.min_gold_accuracy": ("Least gold accuracy", "From 0 to 1."),
    "exclude.min_consistency": ("Least consistency", "From 0 to 1, on repeated trials."),
    "exclude.min_median_ms": ("Least median time, ms", ""),
    "analysis.level": ("Level of intervals", ""),
    "analysis.margin": ("Equivalence margin", "A share this near a half is as good as equal."),
    "display.language": ("Language", "en, de, or one that the server has been given."),
    "display.min_px": ("Smallest photo, px", "A phone shows them at about 160."),
    "texts.title": ("Title that raters see", ""),
    "texts.consent": ("Consent", "Put in the text that your ethics board approved."),
    "texts.contact": ("Contact", "Whom raters can write to."),
}
RECRUITERS = {
    "open": "An open link",
    "invitations": "Private invitations",
    "prolific": "Prolific",
    "connect": "CloudResearch Connect",
    "sona": "Sona",
}


def describe_key(key: tuple[str | int, ...]) -> tuple[str, str]:
    if key[0] == "recruiting" and len(key) == 3:
        outcome = str(key[1]).replace("_", " ").capitalize()
        default = f"{outcome}: {'return address' if key[2] == 'url' else key[2]}", ""
        return WORDS.get(f"{key[1]}.{key[2]}", default)
    name = f"{key[0]}.{key[-1]}" if len(key) > 1 else str(key[0])
    return WORDS.get(name, (str(key[-1]).replace("_", " ").capitalize(), ""))
