"""The course's default model, and the four of Semmler and de Benito Delgado (2024).

`DataGame` has a compiled learner for each. The paper's k-NN and SVM expect features
that were standardised once, on the whole training set.
"""

from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, add_dummy_feature
from sklearn.svm import SVC


def logistic() -> Pipeline:
    """Build the course's default classifier.

    Returns
    -------
    Pipeline
        An unfitted ``StandardScaler`` and ``LogisticRegression``, with their defaults.
    """
    return make_pipeline(StandardScaler(), LogisticRegression())


def paper_logistic() -> Pipeline:
    """Build the paper's logistic regression, which has liblinear's objective.

    Returns
    -------
    Pipeline
        An unfitted ``StandardScaler`` and one-versus-rest classifier. The intercept is
        the weight of a constant feature, so it is penalised like any other weight.
    """
    binary_classifier = make_pipeline(
        FunctionTransformer(add_dummy_feature), LogisticRegression(fit_intercept=False)
    )
    return make_pipeline(StandardScaler(), OneVsRestClassifier(binary_classifier))


def paper_knn() -> KNeighborsClassifier:
    """Build the paper's nearest-neighbour classifier.

    Returns
    -------
    KNeighborsClassifier
        An unfitted classifier with five neighbours.
    """
    return KNeighborsClassifier(n_neighbors=5)


def paper_svm() -> SVC:
    """Build the paper's support-vector machine.

    Returns
    -------
    SVC
        An unfitted classifier with a Gaussian kernel.
    """
    return SVC(kernel="rbf")


def paper_boosting() -> GradientBoostingClassifier:
    """Build the paper's gradient-boosted trees.

    Returns
    -------
    GradientBoostingClassifier
        An unfitted ensemble of 40 trees of depth 2, with at least six rows in a leaf.
    """
    return GradientBoostingClassifier(n_estimators=40, max_depth=2, min_samples_leaf=6)
