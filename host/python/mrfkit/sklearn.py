"""A sequence CRF as a scikit-learn estimator, in the place of sklearn-crfsuite's."""

import os
import sys
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mrfkit._core import name_of
from mrfkit._crf import Crf, load_crf, train_crf
from mrfkit._crf_inputs import Features, Labels
from mrfkit._errors import warn_of
from mrfkit._host import FilePath, Host
from mrfkit._training import Iteration

__all__ = ["CRF"]

Sentence = Sequence[Features]
T = TypeVar("T")

_OTHER_ALGORITHMS = ("l2sgd", "ap", "averaged-perceptron", "pa", "passive-aggressive", "arow")
_PERIOD = 10
"""The iterations over which `tolerance` is measured."""


class _BySequence(list[T]):
    """A list that numpy takes as one axis of objects, as cross_val_predict needs."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        is_ragged = len({len(item) for item in self}) > 1  # type: ignore[arg-type]
        return (
            np.fromiter(self, object, len(self)) if is_ragged or dtype in (None, object) else np.array([*self], dtype)
        )


class CRF(BaseEstimator):
    """`X` has a list of feature dicts for each sequence, and `y` a list of labels. A label of None is summed out.

    It takes the keywords of sklearn-crfsuite, and None is the default of each. `c1` and `c2` are the L1 and L2
    penalties. `min_freq` leaves out rarer features. `all_possible_states` gives every attribute a weight for every
    label. Every transition has one unless `all_possible_transitions` is False. `delta` and `period` are another way to
    give `tolerance`. `model_filename` is where `fit` saves the model, and where an estimator that is not fitted finds
    it.

    Every `algorithm` trains by L-BFGS, so the keywords from `num_memories` on, which tune CRFsuite's own, have no
    effect.

    With `warm_start`, `fit` begins at the last model's weights. `n_jobs` limits the threads, and None takes all.
    After `fit`, `model_` is the `mrfkit.Crf`, `report_` says how training went, and `classes_` lists the labels.
    """

    model_: Crf

    def __init__(
        self,
        algorithm: str | None = None,
        *,
        c1: float | None = 0,
        c2: float | None = 1,
        min_freq: float | None = 0,
        all_possible_states: bool | None = False,
        all_possible_transitions: bool | None = None,
        max_iterations: int | None = None,
        tolerance: float | None = None,
        delta: float | None = None,
        period: int | None = None,
        patience: int | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
        model_filename: FilePath | None = None,
        num_memories: int | None = None,
        epsilon: float | None = None,
        linesearch: str | None = None,
        max_linesearch: int | None = None,
        calibration_eta: float | None = None,
        calibration_rate: float | None = None,
        calibration_samples: int | None = None,
        calibration_candidates: int | None = None,
        calibration_max_trials: int | None = None,
        pa_type: int | None = None,
        c: float | None = None,
        error_sensitive: bool | None = None,
        averaging: bool | None = None,
        variance: float | None = None,
        gamma: float | None = None,
        keep_tempfiles: bool | None = None,
        trainer_cls: type | None = None,
    ) -> None:
        self.__dict__.update((name, value) for name, value in locals().items() if name != "self")

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(vars(CRF()) | state)  # A pickle from an earlier release has fewer keywords.

    def __getattr__(self, name: str) -> Any:
        """An estimator that is not fitted finds these in its file."""
        if name not in ("model_", "classes_") or not os.path.exists(vars(self).get("model_filename") or ""):
            raise AttributeError(f"'CRF' object has no attribute {name!r}")
        self._fitted()
        return vars(self)[name]

    def fit(
        self,
        X: Iterable[Sentence],
        y: Iterable[Labels],
        X_dev: Iterable[Sentence] | None = None,
        y_dev: Iterable[Labels] | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """With `X_dev`, `y_dev` and `patience`, it stops once the fit to those no longer improves."""
        if (X_dev is None) != (y_dev is None):
            raise ValueError("give both X_dev and y_dev, or neither")
        self._check_algorithm()
        labellings, log = [list(labels) for labels in y], SimpleNamespace(iterations=[], last_iteration=None)

        def note(iteration: Iteration) -> None:
            log.last_iteration = {"num": iteration.number, "loss": iteration.objective}
            log.iterations.append(log.last_iteration)
            if self.verbose:
                print(f"Iteration {iteration.number}: loss {iteration.objective:.2f}")

        self.model_, self.report_ = train_crf(
            X,
            labellings,
            l1=self.c1 or 0,
            l2=1 if self.c2 is None else self.c2,
            min_frequency=self.min_freq or 0,
            all_pairs=bool(self.all_possible_states),
            seen_transitions_only=not (self.all_possible_transitions is None or self.all_possible_transitions),
            sample_weight=sample_weight,
            held_out=None if X_dev is None or y_dev is None else (X_dev, y_dev),
            warm_start=vars(self).get("model_") if self.warm_start else None,
            host=None if self.n_jobs is None or self.n_jobs < 0 else Host(threads=self.n_jobs),
            max_iterations=self.max_iterations,
            tolerance=self._tolerance(),
            patience=self.patience,
            on_iteration=note,
        )
        given = {name_of(label): label for labels in labellings for label in labels if label is not None}
        self.classes_, self.training_log_ = [given[name] for name in self.model_.labels()], log
        if self.model_filename is not None:
            self.model_.save(self.model_filename)
        return self

    def predict(self, X: Iterable[Sentence]) -> list[list[Any]]:
        """The best labelling of each sequence."""
        classes = dict(zip(self._fitted().labels(), self.classes_, strict=True))
        return _BySequence([classes[name] for name in tagging.labels] for tagging in self.model_.tag(X))

    def predict_single(self, xseq: Sentence) -> list[Any]:
        """`predict` for one sequence."""
        return self.predict([xseq])[0]

    def predict_marginals(self, X: Iterable[Sentence]) -> list[list[dict[Any, float]]]:
        """For each item of each sequence, the probability of every label."""
        taggings = self._fitted().tag(X, marginals=True)
        return _BySequence(
            [dict(zip(self.classes_, node.values(), strict=True)) for node in t.marginals or []] for t in taggings
        )

    def predict_marginals_single(self, xseq: Sentence) -> list[dict[Any, float]]:
        """`predict_marginals` for one sequence."""
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Sentence], y: Iterable[Labels]) -> float:
        """The share of single labels that `predict` gets right."""
        return self._fitted().evaluate(X, y).accuracy

    @property
    def state_features_(self) -> dict[tuple[str, ...], float]:
        """The weight of each attribute and label."""
        return {(key.attribute, *key.labels): w for key, w in self._fitted().weights.items() if len(key.labels) == 1}

    @property
    def transition_features_(self) -> dict[tuple[str, ...], float]:
        """The weight of each label and the next."""
        return {key.labels: w for key, w in self._fitted().weights.items() if len(key.labels) == 2}

    @property
    def attributes_(self) -> list[str]:
        """Those that have a weight."""
        return list(dict.fromkeys(attribute for attribute, _ in self.state_features_))

    @property
    def num_attributes_(self) -> int:
        return len(self.attributes_)

    @property
    def size_(self) -> int:
        """Of the model's file, in bytes."""
        return len(self._fitted()._native.to_bytes())

    def _fitted(self) -> Crf:
        if "model_" not in vars(self):
            if self.model_filename is None:
                check_is_fitted(self, "model_")
            self.model_ = load_crf(self.model_filename)
            self.classes_ = list(self.model_.labels())
        return self.model_

    def _check_algorithm(self) -> None:
        if self.algorithm in _OTHER_ALGORITHMS:
            warn_of(
                [f'mrfkit has no algorithm "{self.algorithm}", so it trains by L-BFGS, with the penalties c1 and c2.']
            )
        elif self.algorithm not in (None, "lbfgs"):
            raise ValueError(f"unknown algorithm {self.algorithm!r}; there are lbfgs, {', '.join(_OTHER_ALGORITHMS)}")

    def _tolerance(self) -> float | None:
        if self.tolerance is not None:
            return float(self.tolerance)
        if self.delta is None:
            return None
        return max(float(self.delta) * _PERIOD / int(self.period or _PERIOD), sys.float_info.min)
