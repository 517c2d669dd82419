import brute_force
import numpy as np
import pandas
import pytest

import mrfkit

WEATHER = pandas.DataFrame({"rain": ["no", "no", "yes", "yes"], "wet": [0, 1, 0, 1]})
DAYS = [72, 8, 4, 16]


def test_fits_the_frequencies_of_a_frame():
    model, report = mrfkit.fit(WEATHER, "pairs", sample_weight=DAYS, l2=0, tolerance=1e-12)
    assert model.states == {"rain": ("no", "yes"), "wet": ("0", "1")}
    assert brute_force.joint(model).ravel() == pytest.approx(np.divide(DAYS, 100), abs=1e-5)
    assert report.converged
    assert report.mean_log_likelihood == pytest.approx(
        mrfkit.score(model, WEATHER, sample_weight=DAYS).mean_log_likelihood
    )


def test_a_frame_orders_states_by_their_own_type():
    frame = pandas.DataFrame(
        {
            "text": ["2", "10", "1", "NA"],
            "numbers": [2, 10, 1, None],
            "categories": pandas.Categorical(["z", "NA", None, "z"], ["z", "NA", "unseen"]),
        }
    )
    model = mrfkit.fit(frame, "independent").model
    assert model.states == {"text": ("1", "10", "2"), "numbers": ("1", "2", "10"), "categories": ("z", "NA", "unseen")}
    assert model.encode(frame).tolist() == [[2, 1, 0], [1, 2, 1], [0, 0, -1], [-1, -1, 0]]


def test_gaps_of_every_kind_agree(loop):
    rows = loop.sample(200, seed=1)
    rows[::5, 1] = -1
    frames = [
        loop.decode(rows),
        loop.decode(rows).astype(object).fillna("?"),
        pandas.DataFrame(rows).replace(-1, np.nan),
    ]
    right = mrfkit.fit(rows, "chain").report.objective
    assert [mrfkit.fit(frame, "chain").report.objective for frame in frames] == pytest.approx([right] * 3)


def test_a_model_gives_the_structure(loop):
    loop.freeze(0)
    seen = []
    model, report = mrfkit.fit(
        loop.sample(20000, seed=1), loop, held_out=loop.sample(50, seed=2), on_iteration=seen.append
    )
    assert model.factors == loop.factors
    assert np.array_equal(model.log_tables[0], loop.log_tables[0])
    assert brute_force.joint(model) == pytest.approx(brute_force.joint(loop), abs=0.01)
    assert [iteration.number for iteration in seen] == list(range(1, report.iterations + 1))
    assert report.held_out_mean_log_likelihood < 0


def test_scores_each_row(loop):
    rows = [[0, -1, 1, 2], [1, 1, 0, 0]]
    right = [brute_force.log_z(loop, None, row) - brute_force.log_z(loop) for row in rows]
    assert mrfkit.score(loop, rows).log_probabilities == pytest.approx(right)


def test_an_impossible_row_fails_unless_it_is_allowed():
    with pytest.raises(mrfkit.ImpossibleEvidenceError):
        mrfkit.score(brute_force.equal_pair(), [[0, 1]])
    with pytest.warns(mrfkit.MrfWarning, match="impossible"):
        scores = mrfkit.score(brute_force.equal_pair(), [[0, 1]], allow_impossible=True)
    assert scores.log_probabilities.tolist() == [-np.inf]


def test_columns_match_by_name(loop):
    frame = loop.decode(loop.sample(20, seed=1))
    with pytest.warns(mrfkit.MrfWarning, match='column "id" .nor for 1 more.') as caught:
        scores = mrfkit.score(loop, frame.assign(id=range(20), note="x")[["id", *"dcba", "note"]])
    assert caught[0].filename == __file__
    assert scores.mean_log_likelihood == mrfkit.score(loop, frame).mean_log_likelihood
    assert mrfkit.score(loop, frame.assign(b=None)).mean_log_likelihood > scores.mean_log_likelihood


def test_an_exception_from_a_callback_is_raised():
    with pytest.raises(ZeroDivisionError):
        mrfkit.fit(WEATHER, sample_weight=DAYS, method="lbfgs", on_iteration=lambda iteration: 1 / 0)


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (WEATHER, {"structure": "star"}, "star"),
        (WEATHER, {"structure": ""}, "the structure is"),
        (WEATHER, {"method": "magic"}, "magic"),
        (WEATHER, {"sample_weight": [1, 2]}, "4 rows"),
        (WEATHER, {"sample_weight": [1, 2, 3, np.nan]}, "(?i)nan"),
        (WEATHER, {"l2": -1}, "(?i)l2"),
        (WEATHER, {"held_out": WEATHER.replace("no", "maybe")}, '"maybe"'),
        (WEATHER, {"structure": brute_force.equal_pair()}, 'no column for the variable "x"'),
        (WEATHER, {"tolerance": 0}, "above 0"),
        (WEATHER[["rain", "rain"]], {}, 'two columns are named "rain"'),
        ([0, 1], {}, "rows and columns"),
    ],
)
def test_names_bad_input(data, keywords, message):
    with pytest.raises(ValueError, match=message):
        mrfkit.fit(data, **keywords)
