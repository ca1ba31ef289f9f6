"""Quinlan's ID3 and C4.5."""

import sklearn.tree
from numpy.typing import ArrayLike

from silvan._base import Seed, constraints_like
from silvan._tree import TreeClassifier


class TextbookTree(TreeClassifier):
    """A tree that splits by entropy, with one branch per category of a categorical feature."""

    _parameter_constraints = constraints_like(sklearn.tree.DecisionTreeClassifier)

    criterion = "entropy"


class ID3Classifier(TextbookTree):
    """A tree that splits by the greatest information gain, with one branch per category of a categorical feature.

    A numeric feature is split in two at a midpoint. A category that had no rows at a node gets that node's prediction.
    Parameters other than the one below mean what they do in `DecisionTreeClassifier`.

    Parameters
    ----------
    min_gain : float, default=0.0
        The minimum information gain, in bits, for a split.
    """

    _base = "id3"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_gain: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        ccp_alpha: float = 0.0,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())


class C45Classifier(TextbookTree):
    """Like `ID3Classifier`, but it splits by the greatest gain ratio among the features of at least average gain.

    Parameters
    ----------
    pruning_confidence : float or None, default=None
        Turns on error-based pruning. It is above 0 and at most 0.5; 0.25 is usual, and lower values prune more.
    """

    _base = "c45"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_gain: float = 0.0,
        max_features: float | str | None = None,
        random_state: Seed = None,
        ccp_alpha: float = 0.0,
        pruning_confidence: float | None = None,
        categorical_features: ArrayLike | None = None,
    ) -> None:
        self._keep_parameters(locals())
