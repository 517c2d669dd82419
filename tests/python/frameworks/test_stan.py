import json
import os
import shutil
import subprocess

import brute_force
import numpy as np
import posterior
import pytest
import stored

import mrfkit.stan


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Compiles and runs the example, with the CmdStan that CMDSTAN names or else one from conda-forge."""
    folder = tmp_path_factory.mktemp("stan")
    with pytest.MonkeyPatch.context() as patch:
        if "CMDSTAN" not in os.environ:
            if shutil.which("micromamba") is None:
                pytest.skip("CmdStan is needed: set CMDSTAN to its folder, or install micromamba")
            prefix = ["--prefix", os.path.join(os.environ.get("MRF_BUILD", folder), "cmdstan")]
            if not os.path.exists(f"{prefix[1]}/bin/cmdstan/makefile"):
                subprocess.run(["micromamba", "create", "-qy", *prefix, "-c", "conda-forge", "cmdstan"], check=True)
            script = "import json, os; print(json.dumps(dict(os.environ)))"
            activated = subprocess.check_output(["micromamba", "run", *prefix, "python3", "-c", script])
            for name, value in json.loads(activated).items():
                patch.setenv(name, value)
        patch.setenv("O", "0")  # CmdStan's level of optimisation; the program takes longer to compile than to run.
        for name in ("grid.stan", "with_stan.py"):
            shutil.copy(posterior.EXAMPLES / name, folder)
        yield posterior.run_example(folder / "with_stan.py")


def log_density(example, coupling, **changes):
    """The value and the gradient."""
    return example["program"].log_prob({"coupling": coupling}, example["data"] | changes, sig_figs=17).values[0]


def test_nuts_agrees_with_numerical_integration(example):
    posterior.check(example["couplings"], example["filled"])


def test_log_partition(example):
    coupling, log_z = example["couplings"][0], example["fit"].stan_variable("log_z")[0]
    assert log_z == pytest.approx(brute_force.log_z(example["grid"], [coupling * np.eye(2)]), rel=1e-4)


def test_gradient_matches_finite_differences(example):
    grid, tables = example["grid"], [0.3 * np.eye(2)]
    terms = [brute_force.log_z(grid, tables, row - 1) - brute_force.log_z(grid, tables) for row in example["pictures"]]
    value, slope = log_density(example, 0.3)
    assert value == pytest.approx(sum(terms) - 0.3**2 / 2)
    assert [slope] == pytest.approx(
        brute_force.finite_differences(lambda x: log_density(example, x[0])[0], np.array([0.3]))
    )


@pytest.mark.parametrize("release", stored.RELEASES)
def test_reads_the_network_of_an_earlier_release(example, release):
    network = json.loads((stored.FIXTURES / release / "stan_network.json").read_text())
    found = log_density(example, 0.3, network=network, network_length=len(network))
    assert found == pytest.approx(log_density(example, 0.3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda grid: mrfkit.stan.network(grid)[:-5], "ends too soon"),
        (lambda grid: [*mrfkit.stan.network(grid), 0], "past its end"),
        (lambda grid: [2, *mrfkit.stan.network(grid)[1:]], "version 2"),
        (lambda grid: mrfkit.stan.network(grid, "oracle"), "oracle"),
        (lambda grid: mrfkit.stan.network(grid, "gibbs"), "approximate"),
        (lambda grid: mrfkit.stan.network(brute_force.loop()), "log_tables"),
    ],
)
def test_names_a_bad_network(example, change, message):
    network = change(example["grid"])
    data = example["data"] | {"network": network, "network_length": len(network)}
    with pytest.raises(RuntimeError, match=message):
        example["program"].sample(data, chains=1, iter_warmup=1, iter_sampling=1, show_progress=False)
