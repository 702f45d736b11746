"""Estimators for any numeric data, in the conventions of scikit-learn."""

from gostyle.learn.committee import RBFCommitteeClassifier, RBFCommitteeRegressor
from gostyle.learn.kmeans import KMeans
from gostyle.learn.kohonen import KohonenMap
from gostyle.learn.neighbors import KNNRegressor
from gostyle.learn.pca import PCA
from gostyle.learn.rbf import RBFNetwork
from gostyle.learn.rprop import RPropRegressor

__all__ = [
    "PCA",
    "KMeans",
    "KNNRegressor",
    "KohonenMap",
    "RBFCommitteeClassifier",
    "RBFCommitteeRegressor",
    "RBFNetwork",
    "RPropRegressor",
]
