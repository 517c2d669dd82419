"""What users store and later releases must open. Run this once for each release that changes a stored form."""

import json
import pickle
import runpy
from pathlib import Path

import brute_force

import mrfkit
import mrfkit.stan

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted(folder.name for folder in FIXTURES.glob("*"))

SENTENCES = [[{"word": "a"}, {"word": "cat"}], [{"word": "the"}, {"word": "dog"}, {"word": "sleeps"}]]
LABELS = [[1, 2], [1, 2, 3]]


def things():
    model = brute_force.loop()
    model.add_weight("field", 0.5)
    model.add_feature(model.add_factor(["a"]), "field", [-1, 1])
    estimator = mrfkit.sklearn.CRF(c2=0.01).fit(SENTENCES, LABELS)
    return {
        "model": model,
        "session": mrfkit.Session(model, "gibbs", host=mrfkit.Host(threads=1), settings={"chains": 6}, time_limit=60),
        "result": model.infer({"d": "d1"}, joint=["a", "b"]),
        "ranked_result": model.infer({"d": "d1"}, task="map", best_count=3, counts=True),
        "batch_result": model.infer_many([{"d": "d1"}, {}]),
        "pairwise": mrfkit.pairwise([[0, 1], [0, -2]], [[0, 1]], [[1, 0], [0, 2]], weights=[0.5]),
        "log_partition": mrfkit.LogPartition(model),
        "crf": estimator.model_,
        "estimator": estimator,
    }


def train_on_a_cluster(**options):
    import dask.bag

    import mrfkit.dask

    bag = dask.bag.from_sequence(list(zip(SENTENCES, LABELS, strict=True)), npartitions=2)
    return mrfkit.dask.train_crf(bag, l2=0.01, **options)


if __name__ == "__main__":
    import distributed

    (folder := FIXTURES / mrfkit.__version__).mkdir(parents=True, exist_ok=True)
    for name, thing in things().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(thing, protocol=4))
    grid = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/frameworks/grid.py"))["make_grid"]()
    (folder / "stan_network.json").write_text(json.dumps(mrfkit.stan.network(grid, "junction_tree")) + "\n")
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None):
        train_on_a_cluster(checkpoint=folder / "cluster.checkpoint", max_iterations=2)
