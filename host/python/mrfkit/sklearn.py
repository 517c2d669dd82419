"""A sequence CRF as a scikit-learn estimator, for the inputs of sklearn-crfsuite."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mrfkit._core import name_of
from mrfkit._crf import Crf, train_crf
from mrfkit._crf_inputs import Features, Labels
from mrfkit._host import Host

__all__ = ["CRF"]

Sentence = Sequence[Features]


class CRF(BaseEstimator):
    """`X` has a list of feature dicts for each sequence, and `y` a list of labels. A label of None is summed out.

    `c1` and `c2` are the L1 and L2 penalties. `min_freq` leaves out rarer features, and `all_possible_states` gives
    every attribute a weight for every label. Every transition always has a weight. With `warm_start`, `fit` begins at
    the last model's weights. `n_jobs` limits the threads, and None takes all.

    After `fit`, `model_` is the `mrfkit.Crf`, `report_` says how training went, and `classes_` lists the labels.
    """

    model_: Crf

    def __init__(
        self,
        *,
        c1: float = 0,
        c2: float = 1,
        min_freq: int = 0,
        all_possible_states: bool = False,
        max_iterations: int | None = None,
        tolerance: float | None = None,
        patience: int | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.c1 = c1
        self.c2 = c2
        self.min_freq = min_freq
        self.all_possible_states = all_possible_states
        self.max_iterations = max_iterations
        self.tolerance = tolerance
        self.patience = patience
        self.warm_start = warm_start
        self.n_jobs = n_jobs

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
        labellings = [list(labels) for labels in y]
        self.model_, self.report_ = train_crf(
            X,
            labellings,
            l1=self.c1,
            l2=self.c2,
            min_count=self.min_freq,
            all_pairs=self.all_possible_states,
            sample_weight=sample_weight,
            held_out=None if X_dev is None or y_dev is None else (X_dev, y_dev),
            warm_start=getattr(self, "model_", None) if self.warm_start else None,
            host=None if self.n_jobs is None or self.n_jobs < 0 else Host(threads=self.n_jobs),
            max_iterations=self.max_iterations,
            tolerance=self.tolerance,
            patience=self.patience,
        )
        given = {name_of(label): label for labels in labellings for label in labels if label is not None}
        self.classes_ = [given[name] for name in self.model_.labels()]
        return self

    def predict(self, X: Iterable[Sentence]) -> list[list[Any]]:
        """The best labelling of each sequence."""
        classes = dict(zip(self._fitted().labels(), self.classes_, strict=True))
        return [[classes[name] for name in tagging.labels] for tagging in self.model_.tag(X)]

    def predict_single(self, xseq: Sentence) -> list[Any]:
        return self.predict([xseq])[0]

    def predict_marginals(self, X: Iterable[Sentence]) -> list[list[dict[Any, float]]]:
        """For each item of each sequence, the probability of every label."""
        taggings = self._fitted().tag(X, marginals=True)
        return [[dict(zip(self.classes_, node.values(), strict=True)) for node in t.marginals or []] for t in taggings]

    def predict_marginals_single(self, xseq: Sentence) -> list[dict[Any, float]]:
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

    def _fitted(self) -> Crf:
        check_is_fitted(self)
        return self.model_
