"""Time exact ranks in a large gallery, beside scikit-learn's exact search for the 100 nearest.

python -m benchmarks.ranks [--gallery 1000000] [--queries 2000] [--width 512]
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from evaluation.machines.ranks import Embedded, rank_mates

PER_PERSON, NEAREST = 5, 100


def make_faces(size: int, queries: int, width: int) -> tuple[Embedded, Embedded]:
    """Give random unit vectors, with the first ones in loose clusters of one person each."""
    random = np.random.default_rng(0)
    vectors = random.standard_normal((size, width), dtype=np.float32)
    people = np.where(np.arange(size) < queries, np.arange(size) // PER_PERSON, -1)
    vectors[:queries] += 0.4 * random.standard_normal((queries, width))[people[:queries]]
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    asked = Embedded(vectors[:queries], people[:queries], np.arange(queries))
    return asked, Embedded(vectors, people, np.arange(size))


def search(ours: bool, *shape: int) -> tuple[float, float, float]:
    """Give the seconds, the peak gigabytes and Recall@100."""
    from sklearn.neighbors import NearestNeighbors

    queries, gallery = make_faces(*shape)
    start = time.perf_counter()
    if ours:
        hits = rank_mates(queries, gallery).recall("any", NEAREST)
    else:
        index = NearestNeighbors(n_neighbors=NEAREST + 1, algorithm="brute").fit(gallery.vectors)
        found = index.kneighbors(queries.vectors, return_distance=False)[:, 1:]
        hits = (gallery.people[found] == queries.people[:, None]).any(axis=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.perf_counter() - start, peak, hits.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("gallery", 1_000_000), ("queries", 2000), ("width", 512):
        parser.add_argument(f"--{name}", type=int, default=default)
    shape, times = vars(parser.parse_args()).values(), []
    print("| Search | Seconds | Over ours | Peak, GB | Recall@100 |\n|---|---:|---:|---:|---:|")
    for ours, label in (True, "Ours: every mate's rank"), (False, "scikit-learn: the 100 nearest"):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, peak, recall = pool.submit(search, ours, *shape).result()
        times.append(seconds)
        print(f"| {label} | {seconds:.1f} | {seconds / times[0]:.1f} | {peak:.1f} | {recall:.2%} |")


if __name__ == "__main__":
    main()
