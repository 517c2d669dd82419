import io
import math

import brute_force
import numpy as np
import pages
import paths
import pytest
import torch

from mrfkit.torch import CRF, log_partition

MASK = torch.tensor([[1, 1, 1, 1, 1], [0, 0, 1, 1, 1], [1, 0, 1, 0, 0], [0, 1, 0, 0, 0]]).bool()
TAGS = torch.tensor([[0, 2, 1, 1, 0], [9, -100, 2, -100, 1], [-100, 0, -100, 0, 0], [0, 1, 0, 0, 0]])
ROWS = torch.tensor([[-1, -1, -1, -1], [0, -1, -1, 2], [1, 2, 1, 2]])


@pytest.fixture
def layer():
    torch.manual_seed(1)
    layer = CRF(3, batch_first=True).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


@pytest.fixture
def emissions(layer):
    return torch.randn(4, 5, 3, dtype=torch.float64, requires_grad=True)


def all_paths(layer, emissions):
    scores = [x.detach().numpy() for x in (layer.transitions, layer.start_transitions, layer.end_transitions)]
    return [paths.scored(row[kept].detach().numpy(), *scores) for row, kept in zip(emissions, MASK, strict=True)]


@pytest.mark.parametrize("penalty", [0, -1e4, -1e30])
def test_against_all_paths(layer, emissions, penalty):
    """The first sequence's tags take the transition with the penalty."""
    layer.transitions.data[0, 2] += penalty
    values, marginals = layer(emissions, TAGS, MASK, "none"), layer.marginals(emissions, MASK).detach()
    best, several = layer.decode(emissions, MASK), layer.decode(emissions, MASK, best_count=4)
    for row, (every, scores) in enumerate(all_paths(layer, emissions)):
        log_z, order = np.logaddexp.reduce(scores), np.argsort(-scores)
        assert values[row].item() == pytest.approx(paths.log_z(every, scores, TAGS[row][MASK[row]].numpy()) - log_z)
        assert marginals[row][MASK[row]].numpy() == pytest.approx(
            np.einsum("p,pst", np.exp(scores - log_z), np.eye(3)[every])
        )
        assert best[row] == every[order[0]].tolist() and several[row] == every[order[:4]].tolist()
    assert not marginals[~MASK].any()


@pytest.mark.parametrize("penalty", [-1e4, -1e30, torch.finfo(torch.float32).min, torch.finfo(torch.float64).min])
def test_a_penalty_that_every_path_pays_changes_nothing(layer, emissions, penalty):
    def results():
        values = layer(emissions, TAGS, MASK, "none")
        return values, *torch.autograd.grad(values.sum(), emissions), layer.marginals(emissions, MASK)

    layer.transitions.data[:] = 0
    right, best = results(), layer.decode(emissions, MASK)
    layer.transitions.data[:] = penalty
    torch.testing.assert_close(results(), right)
    assert layer.decode(emissions, MASK) == best


def test_two_derivatives(layer, emissions):
    def values(emissions, transitions, starts):
        parameters = {"transitions": transitions, "start_transitions": starts}
        return torch.func.functional_call(layer, parameters, (emissions, TAGS, MASK, "none"))

    inputs = emissions, layer.transitions, layer.start_transitions
    assert torch.autograd.gradcheck(values, inputs) and torch.autograd.gradgradcheck(values, inputs)
    assert torch.autograd.gradcheck(lambda x: layer.marginals(x, MASK), emissions)


def test_reductions_and_the_order_of_axes(layer, emissions):
    total, other = layer(emissions, TAGS, MASK), CRF(3).double()
    other.load_state_dict(layer.state_dict())
    turned = emissions.transpose(0, 1), TAGS.T, MASK.T.byte()
    torch.testing.assert_close([other(*turned, "mean"), other(*turned, "token_mean")], [total / 4, total / 11])
    assert other.decode(*turned[::2]) == layer.decode(emissions, MASK)


def test_a_sequence_that_is_all_masked(layer):
    emissions, mask = torch.full((1, 5, 3), math.nan), torch.zeros(1, 5)
    assert layer(emissions, TAGS[:1], mask) == 0 and layer.decode(emissions, mask) == [[]]


@pytest.mark.parametrize("scale", [0.1, 1, 10])
def test_decoding_with_many_tags(scale):
    """Where the transitions are mild, most of Viterbi's work is skipped."""
    torch.manual_seed(1)
    layer, emissions = CRF(30, batch_first=True).double(), torch.randn(1, 100, 30).double()
    layer.transitions.data *= 10 * scale
    best = layer.start_transitions + emissions[0, 0]
    for step in emissions[0, 1:]:
        best = (best[:, None] + layer.transitions).amax(0) + step
    [path] = torch.tensor(layer.decode(emissions))
    score = emissions[0, range(100), path].sum() + layer.transitions[path[:-1], path[1:]].sum()
    torch.testing.assert_close(
        score + layer.start_transitions[path[0]] + layer.end_transitions[path[-1]], (best + layer.end_transitions).max()
    )


@pytest.mark.parametrize(
    ("labels", "count"), [("O B-X I-X", 13), ("O B-X I-X E-X S-X", 13), ("U-X L-X I-X B-X O", 13), ("b_x i_x b_y", 13)]
)
def test_a_scheme_has_one_path_for_each_chunking(labels, count):
    layer = CRF.for_scheme(labels.split())
    assert len(layer.decode(torch.zeros(3, 1, layer.num_tags), best_count=200)[0]) == count
    assert layer.state_dict().keys() == {"transitions", "start_transitions", "end_transitions"}
    saved, inside = io.BytesIO(), [label[0].upper() for label in labels.split()].index("I")
    torch.save(layer, saved)
    again = torch.load(io.BytesIO(saved.getvalue()), weights_only=False)
    assert again(torch.zeros(1, 1, layer.num_tags), torch.tensor([[inside]])) == -math.inf


def test_compiled_and_under_autocast(layer, emissions):
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    for steps in 5, 4, 3:
        arguments = emissions[:, :steps], TAGS[:, :steps], MASK[:, :steps]
        torch.testing.assert_close(
            *(torch.autograd.grad(f(*arguments), [emissions, layer.transitions]) for f in (compiled, layer))
        )
    with torch.autocast("cpu"):
        rough = torch.nn.Linear(3, 3)(emissions.float())
        value = layer.float()(rough, TAGS, MASK)
    assert rough.dtype == torch.bfloat16 and value == layer(rough.float(), TAGS, MASK)
    value.backward()


def test_bad_input(layer, emissions):
    for message, call in {
        "three axes": lambda: layer(emissions[..., :2], TAGS),
        "shape of mask": lambda: layer(emissions, TAGS, MASK.T),
        "the tag 9": lambda: layer(emissions, TAGS),
        "reduction": lambda: layer(emissions, TAGS, MASK, "max"),
        "sequence 0 has no path": lambda: layer.decode(emissions * math.nan),
        "booleans": lambda: CRF(2, allowed=[[0, 1], [1, 0]]),
        '"I-Y" could never': lambda: CRF.for_scheme(["B-X", "I-Y"]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    assert layer(emissions * math.nan, TAGS, MASK).isnan()


def test_log_partition(loop):
    point = torch.tensor(brute_force.flat(loop.log_tables), requires_grad=True)
    right = [brute_force.log_z(loop, None, row) for row in ROWS.numpy()]
    assert log_partition(loop, point, ROWS).tolist() == pytest.approx(right)
    assert log_partition(
        loop, [point[:3].float(), *loop.log_tables[1:]], {"a": "a0", "d": "d2"}
    ).item() == pytest.approx(right[1])
    for function in lambda x: log_partition(loop, x, ROWS), lambda x: log_partition(loop, torch.stack([x, -x])):
        assert torch.autograd.gradcheck(function, point) and torch.autograd.gradgradcheck(function, point)
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        torch.testing.assert_close(*(torch.autograd.grad(f(point).sin().sum(), point) for f in (compiled, function)))


def test_a_compiled_function_follows_its_arguments(loop):
    compiled, other = torch.compile(log_partition, fullgraph=True, backend="aot_eager"), loop.copy()
    other.add_variable("e", 5)
    point = torch.tensor(brute_force.flat(loop.log_tables))
    for model, evidence in (
        (loop, {"a": "a0"}),
        (loop, {"a": "a1"}),
        (other, {"a": "a1"}),
        *((loop, r) for r in ROWS.numpy()),
    ):
        torch.testing.assert_close(compiled(model, point, evidence), log_partition(model, point, evidence))


def test_the_manual(docs, capsys):
    pages.run(pages.blocks_of(docs / "layer.md")[:2], {}, capsys)
