"""The public names, which `silvan` imports at their first use."""

from silvan._auto import AutoClassifier, AutoRegressor
from silvan._bagging import BaggingClassifier, BaggingRegressor
from silvan._boosting import AdaBoostClassifier, AdaBoostRegressor
from silvan._comparing import compare
from silvan._forest import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from silvan._gradient_boosting import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from silvan._importing import from_sklearn
from silvan._imputer import ForestImputer
from silvan._isolation import IsolationForest
from silvan._loading import load
from silvan._merging import merge
from silvan._reading import read_table
from silvan._survival import ExtraSurvivalTrees, RandomSurvivalForest, SurvivalTree
from silvan._textbook import C45Classifier, ID3Classifier
from silvan._tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "AutoClassifier",
    "AutoRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "C45Classifier",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraSurvivalTrees",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "ForestImputer",
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "ID3Classifier",
    "IsolationForest",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RandomSurvivalForest",
    "SurvivalTree",
    "compare",
    "from_sklearn",
    "load",
    "merge",
    "read_table",
]
