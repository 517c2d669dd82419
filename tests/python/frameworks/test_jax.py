import gc
import subprocess
import sys
from pathlib import Path

import brute_force
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pages
import paths
import posterior
import pytest
from numpyro.contrib.control_flow import scan

import mrfkit
from mrfkit.jax import chain_decode, chain_log_partition, draw, log_partition
from mrfkit.numpyro import MarkovNetwork

ROWS = np.array([[-1, -1, -1, -1], [0, -1, -1, 2], [1, 2, 1, 2]])


@pytest.fixture
def x64():
    with jax.enable_x64():
        yield


def test_gradient_matches_finite_differences(loop, x64):
    point = brute_force.flat(loop.log_tables)
    function = jax.jit(lambda tables: log_partition(loop, tables, ROWS) @ jnp.array([1.0, -2.0, 3.0]))
    right = brute_force.finite_differences(function, point)
    assert np.asarray(jax.grad(function)(point)) == pytest.approx(right, abs=1e-8)
    assert np.asarray(jax.jacfwd(function)(point)) == pytest.approx(right, abs=1e-8)


@pytest.mark.parametrize("weights", [np.ones(12), np.arange(12.0) - 3])
def test_gradients_through_maps_and_loops(loop, x64, weights):
    rows, points = np.tile(ROWS, (4, 1)), np.random.default_rng(2).normal(size=(2, 21))
    right = np.array([mrfkit.LogPartition(loop).value_and_gradient(point, rows)[1].T @ weights for point in points])

    def batched(tables):
        return log_partition(loop, tables, rows) @ weights

    def mapped(tables):
        return jax.vmap(lambda row: log_partition(loop, tables, row))(rows) @ weights

    def scanned(tables):
        halves = rows.reshape(2, 6, 4)
        return (
            jax.lax.scan(lambda _, half: (None, log_partition(loop, tables, half)), None, halves)[1].ravel() @ weights
        )

    for total in batched, mapped, scanned, jax.checkpoint(batched):
        assert np.asarray(jax.vmap(jax.grad(total))(points)) == pytest.approx(right)
        assert np.asarray(jax.jit(jax.grad(lambda both, f=total: jax.vmap(f)(both).sum()))(points)) == pytest.approx(
            right
        )
        assert np.asarray(jax.jacfwd(total)(points[0])) == pytest.approx(right[0])
    assert np.asarray(jax.jacrev(lambda t: log_partition(loop, t, rows))(points[0]).T @ weights) == pytest.approx(
        right[0]
    )


@pytest.mark.parametrize("outer", [jax.jacfwd, jax.jacrev])
@pytest.mark.parametrize("inner", [jax.jacfwd, jax.jacrev])
def test_second_derivatives_in_every_mode(loop, x64, outer, inner):
    def batched(tables):
        return jnp.sin(log_partition(loop, tables, ROWS)) @ jnp.array([1.0, -2.0, 3.0])

    def mapped(tables):
        return jnp.sin(jax.vmap(lambda row, scale: log_partition(loop, scale * tables, row))(ROWS, jnp.arange(3))).sum()

    point = brute_force.flat(loop.log_tables)
    for function in batched, mapped:
        right = brute_force.finite_differences(jax.jit(jax.grad(function)), point)
        assert np.asarray(jax.jit(outer(inner(function)))(point)) == pytest.approx(right, abs=1e-7)


def test_a_third_derivative_is_refused(loop):
    with pytest.raises(NotImplementedError, match="twice"):
        jax.grad(jax.grad(jax.grad(lambda x: log_partition(loop, x * np.arange(21.0)))))(0.1)


def test_the_gradient_of_a_sum_holds_no_table_for_each_row(loop):
    rows = np.tile(ROWS, (100, 1))
    for values in lambda t: log_partition(loop, t, rows), lambda t: jax.vmap(lambda r: log_partition(loop, t, r))(rows):
        program = jax.jit(jax.grad(lambda t, f=values: jnp.exp(f(t)).sum())).lower(np.zeros(21)).as_text()
        assert "300x4x" in program and "300x21x" not in program


def test_invalid_tables_spoil_only_their_own_rows(loop):
    tables = np.zeros((6, 21))
    tables[2, 5] = np.nan
    values = jax.jit(lambda tables: log_partition(loop, tables, ROWS[1]))(tables)
    assert np.isnan(values).tolist() == [False, False, True, False, False, False]


def test_nested_vmap_over_tables_and_evidence_in_single_precision(loop):
    fields = np.random.default_rng(1).normal(size=(2, 3))

    def value(field, row):
        return log_partition(loop, [field, *loop.log_tables[1:]], row)

    values = jax.jit(jax.vmap(jax.vmap(value, (None, 0)), (0, None)))(fields, ROWS)
    right = [[brute_force.log_z(loop, [field, *loop.log_tables[1:]], row) for row in ROWS] for field in fields]
    assert values.dtype == jnp.float32
    assert np.asarray(values) == pytest.approx(np.array(right), abs=1e-5)


def test_compiled_code_outlives_the_model():
    compiled = jax.jit(lambda tables: log_partition(brute_force.equal_pair(), tables)).lower(np.zeros(4)).compile()
    assert float(compiled(np.zeros(4))) == pytest.approx(np.log(4))


def test_an_exported_function_never_answers_for_another_network(loop, tmp_path):
    checks = [jax.export.DisabledSafetyCheck.custom_call("mrfkit_evaluate")]
    exported = jax.export.export(jax.jit(lambda t: log_partition(loop, t)), disabled_checks=checks)(jnp.zeros(21))
    assert float(exported.call(jnp.zeros(21))) == pytest.approx(np.log(36))
    (tmp_path / "exported").write_bytes(exported.serialize())
    program = f"""if True:
        import brute_force, jax, mrfkit.jax
        mrfkit.jax.log_partition(brute_force.loop(), jax.numpy.zeros(21))
        print(jax.export.deserialize(open("{tmp_path}/exported", "rb").read()).call(jax.numpy.zeros(21)))"""
    other = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=Path(brute_force.__file__).parent
    )
    assert other.stdout == "" and "from another process" in other.stderr


def test_a_network_that_jax_no_longer_uses_is_freed():
    def resident_mebibytes():
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) / 256

    def use_a_network():
        model = mrfkit.Model()
        model.add_variable("x", 2**11)
        model.add_variable("y", 2**11)
        model.add_factor(["x", "y"])
        jax.jit(lambda x: log_partition(model, jnp.full(2**22, x)))(0.0).block_until_ready()

    use_a_network()
    before = resident_mebibytes()
    for _ in range(10):
        use_a_network()
    assert resident_mebibytes() - before < 160  # The ten networks' tables alone take 320 MiB.


def test_bad_input(loop):
    with pytest.raises(ValueError, match=r"log_tables\[1\] has the shape \(3, 2\)"):
        jax.jit(lambda tables: log_partition(loop, tables))([table.T for table in loop.log_tables])
    with pytest.raises(ValueError, match="NaN"):
        log_partition(loop, jnp.full(21, jnp.nan))
    with pytest.raises(ValueError, match='"e"'):
        log_partition(loop, loop.log_tables, {"e": "0"})
    compiled = jax.jit(lambda tables, row: log_partition(loop, tables, row))
    assert np.isnan(compiled(jnp.full(21, jnp.nan), ROWS[0]))
    for row in ROWS[2] + 7, ROWS[2] / 2:
        with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match='"a" the state'):
            compiled(jnp.zeros(21), row).block_until_ready()


def test_impossible_evidence():
    pair = brute_force.equal_pair()
    value, gradient = jax.value_and_grad(lambda t: MarkovNetwork(pair, [t]).log_prob([0, 1]))(pair.log_tables[0])
    assert value == -np.inf and np.isfinite(gradient).all()
    assert draw(jax.random.key(0), pair, pair.log_tables, [0, 1]).tolist() == [-1, -1]


def test_an_approximate_backend(loop, guess_host):
    session = mrfkit.Session(loop, "guess", host=guess_host)
    with pytest.raises(mrfkit.UnsupportedError):
        MarkovNetwork(session, loop.log_tables)
    with pytest.raises(jax.errors.JaxRuntimeError, match="approximate"):
        jax.jit(lambda row: log_partition(session, loop.log_tables, row))(ROWS[0]).block_until_ready()
    assert log_partition(session, loop.log_tables, allow_approximate=True) == 0


def test_chains_against_all_paths(x64):
    random, lengths = np.random.default_rng(1), np.array([4, 2, 1])
    emissions, transitions, tags = random.normal(size=(3, 4, 3)), random.normal(size=(3, 3)), np.array([1, -100, 2, 0])
    transitions[1, 0] = -1e30
    free = jax.jit(jax.vmap(chain_log_partition, (0, None, 0)))(emissions, transitions, lengths)
    given = chain_log_partition(emissions, transitions, lengths, tags=tags)
    best = jax.jit(jax.vmap(lambda *x: chain_decode(*x, best_count=2), (0, None, 0)))(emissions, transitions, lengths)
    for row, length in enumerate(lengths):
        every, scores = paths.scored(emissions[row, :length], transitions)
        assert float(free[row]) == pytest.approx(np.logaddexp.reduce(scores))
        assert float(given[row]) == pytest.approx(paths.log_z(every, scores, tags[:length]))
        assert best[row].tolist() == [path + [-1] * (4 - length) for path in every[np.argsort(-scores)[:2]].tolist()]
    assert (chain_decode(emissions, transitions, lengths) == best[:, 0]).all()
    with pytest.raises(ValueError, match="from 0 to 4"):
        chain_log_partition(emissions, transitions, [5, 1, 1])


def test_two_derivatives_of_chains(x64):
    @jax.jit
    def function(x):
        return jnp.sin(chain_log_partition(x[:12].reshape(2, 3, 2), x[12:].reshape(2, 2), jnp.array([3, 2]))).sum()

    point, slope = np.random.default_rng(1).normal(size=16), jax.jit(jax.grad(function))
    assert np.asarray(slope(point)) == pytest.approx(brute_force.finite_differences(function, point), abs=1e-8)
    assert np.asarray(jax.hessian(function)(point)) == pytest.approx(
        brute_force.finite_differences(slope, point), abs=1e-8
    )


def test_the_manual_on_chains(docs, capsys):
    pages.run(pages.blocks_of(docs / "layer.md")[2:], {}, capsys)


def test_distribution(loop, x64):
    given = [-1, -1, -1, 2]
    network = jax.jit(lambda network: network)(MarkovNetwork(loop, loop.log_tables, {"d": "d2"}))
    right = [brute_force.log_z(loop, None, [*row[:3], 2]) - brute_force.log_z(loop, None, given) for row in ROWS]
    assert np.asarray(network.log_prob(np.where(ROWS < 0, np.nan, ROWS))) == pytest.approx(right)
    assert network.log_prob([0, 0, 0, 0]) == -np.inf
    rows = network.sample(jax.random.key(0), (100, 200))
    assert rows.shape == (100, 200, 4) and network.support(rows).all()
    assert brute_force.frequencies(loop, rows) == pytest.approx(brute_force.joint(loop, None, given), abs=0.015)


def test_distribution_with_a_batch(loop):
    rows = MarkovNetwork(loop, loop.log_tables, ROWS).expand([2, 3]).sample(jax.random.key(0), (5,))
    assert rows.shape == (5, 2, 3, 4)
    assert ((rows == ROWS) | (ROWS < 0)).all()


def test_half_a_state_is_no_state(loop):
    with pytest.raises(ValueError, match="0.5"):
        MarkovNetwork(loop, loop.log_tables).log_prob([0.5, 0, 0, 0])


def test_single_precision_loses_nothing_to_a_large_log_z(loop):
    tables = brute_force.flat(loop.log_tables).round() + 4e6
    right = [brute_force.log_z(loop, [t.round() for t in loop.log_tables], row) for row in ROWS]
    assert np.asarray(MarkovNetwork(loop, tables).log_prob(ROWS)) == pytest.approx(right - right[0], abs=1e-5)


def test_a_plate_inside_a_scan(loop, x64):
    def model():
        def step(_, rows):
            with numpyro.plate("row", 3):
                return None, numpyro.sample("x", MarkovNetwork(loop, loop.log_tables), obs=rows)

        scan(step, None, np.array([ROWS, ROWS[::-1]]))

    right = 2 * sum(brute_force.log_z(loop, None, row) - brute_force.log_z(loop) for row in ROWS)
    assert float(numpyro.infer.util.log_density(model, (), {}, {})[0]) == pytest.approx(right)


def test_nuts_agrees_with_numerical_integration():
    example = posterior.run_example(posterior.EXAMPLES / "with_numpyro.py")
    posterior.check(np.asarray(example["couplings"]), example["filled"])
