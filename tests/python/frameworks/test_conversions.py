import arviz
import brute_force
import numpy as np
import pytest
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork

import mrfkit
from mrfkit.arviz import sample_chains
from mrfkit.pgmpy import from_pgmpy, to_pgmpy


def test_chains_go_to_arviz(loop):
    data = sample_chains(loop, 2000, {"d": "d1"}, chains=3, seed=1)
    assert list(data.posterior) == ["a", "b", "c"]
    assert data.posterior["b"].shape == (3, 2000) and data.posterior["b"].states == ["b0", "b1", "b2"]
    assert float(arviz.rhat(data)["b"]) < 1.01
    assert float((data.posterior["b"] == 2).mean()) == pytest.approx(loop.infer({"d": "d1"}).marginal("b")[2], abs=0.03)


@pytest.mark.filterwarnings("ignore::mrfkit.MrfWarning")
def test_each_chain_is_kept_apart():
    stuck = sample_chains(brute_force.equal_pair(), 20, chains=16, plain=True, sweeps=50, burn_in=5, thin=1, seed=1)
    states = stuck.posterior["x"].values
    assert (states == states[:, :1]).all() and 0 < states.mean() < 1


def test_from_a_bayesian_network():
    names = {"rain": ["no", "yes"], "wet": ["dry", "damp", "soaked"]}
    network = DiscreteBayesianNetwork([("rain", "wet")])
    network.add_cpds(
        TabularCPD("wet", 3, [[0.7, 0.1], [0.2, 0.3], [0.1, 0.6]], ["rain"], [2], state_names=names),
        TabularCPD("rain", 2, [[0.8], [0.2]], state_names={"rain": names["rain"]}),
    )
    assert from_pgmpy(network).infer({"wet": "soaked"}).marginals["rain"] == pytest.approx({"no": 0.4, "yes": 0.6})
    network.add_node("wind")
    with pytest.raises(ValueError, match="wind"):
        from_pgmpy(network)


def test_states_match_by_name():
    network = DiscreteMarkovNetwork()
    network.add_node("x")
    network.add_factors(*(DiscreteFactor(["x"], [2], [1, 3], {"x": list(order)}) for order in ("ab", "ba")))
    assert from_pgmpy(network).infer().marginal("x") == pytest.approx([0.5, 0.5])


def test_there_and_back(loop):
    loop.add_tied_factor(["a", "b"], 1)
    loop.add_factor(["b", "a"], np.arange(6).reshape(3, 2))
    loop.add_factor([], 3.0)
    loop.add_variable("alone", 2)
    network = to_pgmpy(loop)
    assert np.log(network.get_partition_function()) == pytest.approx(brute_force.log_z(loop))
    assert from_pgmpy(network).states == loop.states
    assert brute_force.joint(from_pgmpy(network)) == pytest.approx(brute_force.joint(loop))


def test_a_bayesian_network_keeps_its_directions(docs, tmp_path):
    from pgmpy.readwrite import XMLBIFReader

    model = mrfkit.load(docs / "examples/lawn.bif")
    network = mrfkit.pgmpy.to_pgmpy(model, directed=True)
    assert network.check_model()
    assert set(network.edges) == set(model.to_networkx(directed=True).edges)
    mrfkit.pgmpy.from_pgmpy(network).save(tmp_path / "lawn.xml")
    back = mrfkit.pgmpy.from_pgmpy(XMLBIFReader(str(tmp_path / "lawn.xml")).get_model())
    assert back.is_bayesian
    assert back.infer({"Wet": "yes"}).marginal("Rain") == pytest.approx(model.infer({"Wet": "yes"}).marginal("Rain"))
    with pytest.raises(mrfkit.UnsupportedError, match="only a Bayesian network"):
        mrfkit.pgmpy.to_pgmpy(mrfkit.load(docs / "examples/rain.json"), directed=True)


def test_networkx_gets_strength_and_sign():
    graph = mrfkit.pairwise(np.zeros((4, 2)), [[0, 1], [2, 1]], np.eye(2), [0.5, -2]).to_networkx()
    assert list(graph) == ["0", "1", "2", "3"]
    assert [(edge["coupling"], edge["weight"], edge["sign"]) for *_, edge in graph.edges.data()] == [
        (1, 1, 1),
        (-4, 4, -1),
    ]
