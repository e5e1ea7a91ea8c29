"""Time `facestudy analyze` as a whole command, beside a script that only loads its libraries
and reads the same file with pandas.

    python -m benchmarks.analyze
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import FACESTUDY, time_command

BASELINE = (
    "import sys, pandas as p, statsmodels.stats.proportion; p.read_csv(sys.argv[1], dtype=str)"
)
CASES = {  # answers, raters, faces, pairs, and whether the pairs share conditions
    "The paper's size": (3_240, 5, 130, 5, True),
    "300 separate comparisons": (36_000, 30, 40, 300, False),
    "A million answers": (1_000_000, 10_000, 2_000, 10, True),
}


def draw_ratings(answers: int, raters: int, faces: int, pairs: int, linked: bool) -> pd.DataFrame:
    random = np.random.default_rng(0)
    pair, flip = random.integers(pairs, size=answers), random.integers(2, size=answers)
    first = pair if linked else 2 * pair
    votes = pd.DataFrame(
        {
            "rater": random.integers(raters, size=answers),
            "item": random.integers(faces, size=answers),
            "left": [f"method {n}" for n in first + flip],
            "right": [f"method {n}" for n in first + 1 - flip],
            "choice": random.choice(["left", "right", "tie"], answers),
        }
    )
    if not linked:
        return votes
    half = votes[answers // 2 :]
    judgments = half[["rater", "item"]].assign(
        condition=half["left"],
        same_person=random.choice(["yes", "no"], len(half)),
        answer=random.choice(["yes", "no"], len(half)),
    )
    return pd.concat([votes[: answers // 2], judgments])


def main() -> None:
    print("| Input | Answers | Seconds | Peak MB | Times the baseline |\n|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        for name, case in CASES.items():
            draw_ratings(*case).to_csv(path, index=False)
            baseline, _ = time_command([sys.executable, "-c", BASELINE, path])
            seconds, megabytes = time_command([*FACESTUDY, "analyze", path, "--format", "json"])
            ratio = seconds / baseline
            print(f"| {name} | {case[0]:,} | {seconds:.1f} | {megabytes:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
