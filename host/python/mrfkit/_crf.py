"""Conditional random fields, on sequences, graphs and tables."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from mrfkit import _core
from mrfkit._arrays import whole
from mrfkit._cached import cached_property
from mrfkit._core import names_of
from mrfkit._crf_inputs import GRAPH, SEQUENCE, TABLE, CrfFile, Input, Labels, T, apply_to_inputs, shape_of
from mrfkit._crf_results import Evaluation, Tagging, Tally, WeightKey
from mrfkit._errors import warn_of
from mrfkit._host import FilePath, Host, backend_options, default_host
from mrfkit._model import Model, model_of
from mrfkit._queries import Progress
from mrfkit._training import Report, report_of, training_arguments, unless_interrupted

_FORMATS = {SEQUENCE: "crfsuite", GRAPH: "graphs"}
"""How a model that was trained in memory reads a file."""


class Crf:
    """A trained model, from `train_crf` or `load_crf`. It never changes, and many threads may use it at once."""

    def __init__(self, native: _core.Crf) -> None:
        self._native = native

    @cached_property
    def targets(self) -> tuple[str, ...]:
        """A table's targets. Sequences and graphs have none."""
        return tuple(self._native.targets()) if self._native.shape() == TABLE else ()

    def labels(self, target: str | None = None) -> tuple[str, ...]:
        """The labels of every node or, in a table, of one target. They are texts, in the order first seen."""
        if target not in self._labels:
            raise ValueError(f"unknown target {target!r}; the model has {', '.join(self.targets) or 'none'}")
        return self._labels[target]

    @cached_property
    def weights(self) -> Mapping[WeightKey, float]:
        """Those that are not zero."""
        return MappingProxyType(
            {
                WeightKey(attribute=attribute, labels=labels, targets=targets if self.targets else ()): value
                for attribute, targets, labels, value in self._native.weights()
            }
        )

    def tag(
        self,
        inputs: Iterable[Input] | FilePath | CrfFile,
        *,
        best_count: int = 1,
        probabilities: bool = False,
        marginals: bool = False,
        fixed: Iterable[Labels] | None = None,
        seed: int = 0,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Tagging]:
        """Labels each input. A file is read like the model's training file; a CrfFile may add its dialect.

        `fixed` gives labels to keep, and all probabilities are then conditional on those. `options` are the keywords of
        `Session`. Attributes that training never saw are ignored.
        """
        count = whole(best_count, "best_count", 1, 32)
        request = fixed is not None, count, bool(probabilities), bool(marginals), whole(seed, "seed")
        tagger = self._tagger(**options) if options else self._idle_tagger()
        answers = self._apply(lambda item: tagger.tag(item, *request), inputs, fixed, progress)
        if doubts := tagger.warnings():
            warn_of(doubts)
        elif not options:
            self._idle_taggers.append(tagger)
        return [_tagging(values) if values else _empty_tagging(probabilities, marginals) for values in answers]

    def evaluate(
        self,
        inputs: Iterable[Input] | FilePath | CrfFile,
        labels: Iterable[Labels] | None = None,
        *,
        seed: int = 0,
        progress: Progress | None = None,
        **options: Any,
    ) -> Evaluation:
        """Tags the inputs as `tag` does, and compares the result with the labels. A file has its own."""
        if labels is None and not isinstance(inputs, str | os.PathLike | CrfFile):
            raise TypeError("inputs in memory need their labels")
        evaluation, tagger, seed = _core.CrfEvaluation(), self._tagger(**options), whole(seed, "seed")
        self._apply(lambda item: evaluation.add(tagger, item, seed), inputs, labels, progress)
        values = evaluation.scores(tagger)
        if values["examples"] == 0:
            raise ValueError("there are no labelled examples")
        for kind in values.keys() & {"labels", "chunks"}:
            values[kind] = {name: Tally(**tally) for name, tally in values[kind].items()}
        warn_of(values["warnings"])
        return Evaluation(**values)

    def network(self, item: Input) -> Model:
        """The distribution of one input's labels, as an ordinary model. Its states are in the order of `labels()`."""
        [network] = self._apply(self._native.network, [item], None, None)
        return Model() if network is None else model_of(network)

    def save(self, path: FilePath) -> None:
        """Writes the file that `load_crf` and `mrf crf tag` read."""
        os.stat(os.path.dirname(path) or ".")
        self._native.write(path)

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, state: bytes) -> None:
        self._native = _core.Crf.from_bytes(state)

    @cached_property
    def _labels(self) -> dict[str | None, tuple[str, ...]]:
        return {target: tuple(self._native.labels(number)) for number, target in enumerate(self.targets or [None])}

    @cached_property
    def _idle_taggers(self) -> list[_core.CrfTagger]:
        """Opening one takes longer than tagging a sentence. These have the default options, and no warnings so far."""
        return []

    def _idle_tagger(self) -> _core.CrfTagger:
        try:
            return self._idle_taggers.pop()
        except IndexError:
            return self._tagger()

    def _tagger(self, host: Host | None = None, **options: Any) -> _core.CrfTagger:
        return _core.CrfTagger((host or default_host())._native, self._native, backend_options(**options))

    def _apply(
        self,
        action: Callable[[_core.CrfInput], T],
        inputs: Iterable[Input] | FilePath | CrfFile,
        labels: Iterable[Labels] | None,
        progress: Progress | None,
    ) -> list[T | None]:
        if not isinstance(inputs, str | os.PathLike | CrfFile):
            items = list(inputs)
            results = apply_to_inputs(action, self._native.shape(), self.targets, items, labels)
            return _collected(results, len(items), progress)
        if labels is not None:
            raise TypeError("a file takes no labels besides its own")
        reading = self._native.reading()
        file = inputs if isinstance(inputs, CrfFile) else CrfFile(inputs, format=_FORMATS.get(self._native.shape()))
        # Counting takes a reading of its own, which a pipe would not allow.
        counts = progress is not None and os.path.isfile(file.path)
        count = sum(1 for _ in iter(file._open(reading).next, None)) if counts else 0
        reader = file._open(reading)
        answers: list[T | None] = _collected(map(action, iter(reader.next, None)), count, progress)
        warn_of(reader.warnings())
        return answers


class TrainedCrf(NamedTuple):
    """What `train_crf` returns. It will always be a pair."""

    model: Crf
    report: Report


def train_crf(
    inputs: Iterable[Input] | CrfFile,
    labels: Iterable[Labels] | None = None,
    *,
    l1: float = 0,
    l2: float = 1,
    all_pairs: bool = False,
    seen_transitions_only: bool = False,
    min_count: int = 0,
    min_frequency: float = 0,
    targets: Iterable[str] = (),
    structure: str = "pairs",
    sample_weight: ArrayLike | None = None,
    held_out: tuple[Iterable[Input], Iterable[Labels]] | FilePath | None = None,
    warm_start: Crf | None = None,
    host: Host | None = None,
    **options: Any,
) -> TrainedCrf:
    """Trains on sequences, on Graphs or, with `targets`, on the rows of a table. Unknown labels are summed out.

    A sequence has a weight for each attribute and label that were seen together `min_count` times; `all_pairs` gives
    every label one. `min_frequency` is a least sum of the attribute's values, where `min_count` counts times. With
    `seen_transitions_only`, the same limits apply to pairs of labels. `structure` joins a table's targets. The
    penalties and `options` are those of `fit`.
    """
    if isinstance(inputs, CrfFile):
        if labels is not None or sample_weight is not None or targets or isinstance(held_out, tuple):
            raise TypeError("a CrfFile takes no labels, targets or sample_weight, and is held out by a path")
        file = inputs._open()
        data = file.read_all()
        other = None if held_out is None else dataclasses.replace(inputs, path=held_out)._open(file.reading())
        watched = None if other is None else other.read_all()
        doubts = file.warnings() + ([] if other is None else other.warnings())
    elif labels is None or isinstance(held_out, str | os.PathLike):
        raise TypeError("inputs in memory need their labels, and so do those held out; for a file, give a CrfFile")
    else:
        items, names = list(inputs), names_of(targets)
        shape = shape_of(items, names)
        data, doubts = crf_data(shape, names, items, labels, sample_weight), []
        watched = None if held_out is None else crf_data(shape, names, held_out[0], held_out[1], None)
    model, report, interrupt = _core.train_crf(
        (host or default_host())._native,
        data,
        bool(all_pairs),
        bool(seen_transitions_only),
        whole(min_count, "min_count"),
        min_frequency,
        structure,
        watched,
        None if warm_start is None else warm_start._native,
        *training_arguments(l1=l1, l2=l2, **options),
    )
    crf = Crf(model)
    report["warnings"] = doubts + ([] if isinstance(inputs, CrfFile) else _labels_like_gaps(crf)) + report["warnings"]
    return unless_interrupted(TrainedCrf(crf, report_of(report)), interrupt)


def load_crf(path: FilePath) -> Crf:
    """Reads a file from `Crf.save` or `mrf crf train`."""
    os.stat(path)
    return Crf(_core.Crf.read(path))


def crf_data(
    shape: int, targets: list[str], inputs: Iterable[Input], labels: Iterable[Labels], sample_weight: ArrayLike | None
) -> _core.CrfData:
    data = _core.CrfData(shape, targets)
    for _ in apply_to_inputs(data.add, shape, targets, list(inputs), labels, sample_weight):
        pass
    return data


def _labels_like_gaps(crf: Crf) -> list[str]:
    """A file marks a gap by "?", and an array by -1. Beside other punctuation, or with no 0, they are surely labels."""
    labels = {label for own in crf._labels.values() for label in own}
    doubtful = {"?": not labels & {".", ",", "!"}, "-1": "0" in labels and "-2" not in labels}
    return [
        f'"{label}" was learnt as a label. If it stands for one that is unknown, give None instead.'
        for label in doubtful
        if label in labels and doubtful[label]
    ]


def _tagging(values: dict[str, Any]) -> Tagging:
    for labelling in values.get("runners_up", ()):
        labelling.setdefault("probability")
        labelling.setdefault("log_probability")
    return Tagging(**values)


def _empty_tagging(probabilities: bool, marginals: bool) -> Tagging:
    """That of an input with no nodes, which no backend sees."""
    return Tagging(
        labels=[],
        probability=1.0 if probabilities else None,
        log_probability=0.0 if probabilities else None,
        marginals=[] if marginals else None,
        backend=None,
        quality="exact",
    )


def _collected(results: Iterable[T], count: int, progress: Progress | None) -> list[T]:
    """Reports each hundredth of `count`."""
    done = []
    for result in results:
        done.append(result)
        if progress is not None and count > 0 and 100 * len(done) % count < 100:
            progress("tagging", len(done) / count)
    return done
