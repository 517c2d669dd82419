import numpy as np
import pages
import pytest

import mrfkit

dimod = pytest.importorskip("dimod")


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("scale", [1e-12, 1, 1e14])
def test_a_small_problem_is_solved_exactly(vartype, scale):
    problem = dimod.generators.gnp_random_bqm([f"x{i}" for i in range(9)] + [("a", 1)], 0.6, vartype, random_state=1)
    problem.add_linear_from((variable, -1.5) for variable in list(problem.variables))
    problem.scale(scale)
    found = mrfkit.dimod.Sampler().sample(problem, num_reads=3)
    dimod.testing.assert_sampleset_energies(found, problem)
    assert found.first.sample == dimod.ExactSolver().sample(problem).first.sample
    assert (len(found), found.info["quality"]) == (3, "exact")


def test_a_wide_problem_is_annealed_and_says_so():
    planted = np.random.default_rng(1).choice([-1, 1], 120)
    couplings = {
        (i, j): -planted[i] * planted[j] * (1 if (i * j + j) % 7 else -1) for i in range(120) for j in range(i)
    }
    first, again = (
        mrfkit.dimod.Sampler().sample_ising({}, couplings, num_reads=2, num_sweeps=50, seed=3) for _ in "ab"
    )
    assert first.first.energy <= sum(value * planted[i] * planted[j] for (i, j), value in couplings.items())
    assert first.info["quality"] != "exact"
    assert (first.record.sample == again.record.sample).all()


def test_it_is_a_sampler_like_dimods_own():
    sampler = mrfkit.dimod.Sampler()
    dimod.testing.assert_sampler_api(sampler)
    assert sampler.sample_qubo({(0, 0): -1, (1, 1): -2, (0, 1): 4}).first.sample == {0: 0, 1: 1}
    assert sampler.sample(dimod.BinaryQuadraticModel({}, {}, 2.5, "SPIN")).first.energy == 2.5
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        sampler.sample_ising({"a": 1}, {}, beta_range=(0.1, 1))


def test_the_manuals_page_runs_whole(docs, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("agg")
    monkeypatch.chdir(tmp_path)
    pages.run(pages.blocks_of(docs / "labelling.md"), {}, capsys)
    pages.run(pages.blocks_of(docs / "segmenting.md")[:3], {}, capsys)
    assert (tmp_path / "segments.png").read_bytes().startswith(b"\x89PNG")
