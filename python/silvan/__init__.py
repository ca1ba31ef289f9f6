"""Fast decision trees and random forests that replace scikit-learn's by a change of import."""

from silvan._bagging import BaggingClassifier, BaggingRegressor
from silvan._boosting import AdaBoostClassifier, AdaBoostRegressor
from silvan._forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from silvan._loading import load
from silvan._native import VERSION
from silvan._textbook import C45Classifier, ID3Classifier
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor

__version__ = VERSION
__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "C45Classifier",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "ID3Classifier",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "load",
]
