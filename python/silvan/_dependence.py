"""What `sklearn.inspection.partial_dependence` asks of trees and forests of regression."""

from typing import Any

import numpy as np

from silvan._data import Array
from silvan._sklearn_tree import new_tree


def partial_dependence(trees: list[Any], grid: Array, features: Array) -> Array:
    """The mean prediction at each row of `grid`, which has a column for each of `features`."""
    is_categorical = trees[0].is_categorical_
    if is_categorical is not None and is_categorical[features].any():
        raise ValueError('the partial dependence on a categorical feature needs method="brute"')
    # scikit-learn's walk rounds to float32, so it is given ranks in place of values and thresholds.
    axes, ranks = zip(*(np.unique(values, return_inverse=True) for values in np.asarray(grid, float).T), strict=True)
    ranked_grid = np.column_stack(ranks).astype(np.float32)
    sums = np.zeros(len(grid))
    for tree in map(new_tree, trees):
        for feature, axis in zip(features, axes, strict=True):
            splits = tree.feature == feature
            tree.threshold[splits] = np.searchsorted(axis, tree.threshold[splits], side="right") - 0.5
        tree.compute_partial_dependence(ranked_grid, np.array(features, np.intp), sums)
    return sums / len(trees)
