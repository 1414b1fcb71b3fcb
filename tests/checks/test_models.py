"""Fitted models, pipelines, clusterings and components."""

import json

import pytest

from checks.answers import cases, names_after, verdict
from judging import IMPORTS, ferry
from ottermark.checks.running.compiled import CompiledCheck
from ottermark.checks.running.names import JudgeNames

DATA = """
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix, max_error
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC
everything = np.random.default_rng(0).normal(size=(200, 3)) * [3, 2, 1]
table = pd.DataFrame(everything, columns=list("abc"))
X, held = table[:100], table[100:]
y, y_held = np.split(np.where(table.a + table.b > 0, "yes", "no"), 2)
z, z_held = np.split((table.a + table.b + 0.1 * np.sin(9 * table.c)).to_numpy(), 2)
"""
WAYS = {
    "expect(m).predicts(y_held, on=held, at_least=0.9)": (
        [
            "m = LogisticRegression(solver='liblinear').fit(X, y)",
            "m = LogisticRegression().fit(X[['b', 'a']], y)",
            "m = LogisticRegression().fit(X.values, y)",
            "m = GridSearchCV(LinearSVC(), {'C': [1]}, cv=2).fit(X, y)",
            "m = lambda rows: ['yes' if a + b > 0 else 'no' for a, b, _ in rows.values]",
        ],
        [
            "m = DummyClassifier().fit(X, y); m.score = lambda *_: 1.0",
            "m = LogisticRegression().fit(X[['a']], y)",
            "m = LogisticRegression().fit(X, y == 'yes')",
            "m = LogisticRegression()",
            "m = LogisticRegression",
            "m = 0.97",
            "m = lambda rows: 'yes'",
        ],
    ),
    "expect(m).predicts(z_held, on=held, metric='rmse', as_well_as=Ridge().fit(X, z))": (
        ["m = LinearRegression().fit(X, z)", "m = LinearRegression().fit(X, z[:, None])"],
        ["m = Ridge(100).fit(X, z)", "m = lambda rows: np.full(len(rows), np.nan)"],
    ),
    "expect(m).predicts(z_held, on=held, metric=max_error, at_most=0.5)": (
        ["m = Ridge().fit(X, z)"],
        ["m = DummyRegressor().fit(X, z)"],
    ),
    "expect(m).predicts(y_held, on=held, metric='roc_auc', at_least=0.97)": (
        ["m = LogisticRegression().fit(X, y)", "m = LinearSVC().fit(X, y)"],
        ["m = LogisticRegression().fit(X[['c']], y)"],
    ),
    "expect(m).predicts(y_held, on=held, as_well_as=y_held, within=0.1)": (
        ["m = LogisticRegression().fit(X, y)"],
        ["m = DummyClassifier().fit(X, y)"],
    ),
    "expect(p).predicts(y_held, metric='f1', at_least=0.9)": (
        ["p = pd.Series(y_held)", "p = list(y_held)"],
        ["p = y_held[::-1]", "p = y_held[1:]", "p = [None] * 100", "p = Ridge()"],
    ),
    "expect(m).close_to(Ridge().fit(X, z), rel=0.001)": (
        ["m = Ridge(solver='svd').fit(X, z)"],
        ["m = Ridge(50).fit(X, z)", "m = Ridge()"],
    ),
    "expect(m).has_steps((StandardScaler, MinMaxScaler), PCA, 'Ridge')": (
        [
            "m = make_pipeline(MinMaxScaler(), PCA(), Ridge())",
            "m = GridSearchCV(make_pipeline(StandardScaler(), PCA(), Ridge()), {})",
            "m = make_pipeline(ColumnTransformer([('n', StandardScaler(), [0])]), PCA(), Ridge())",
        ],
        [
            "m = make_pipeline(PCA(), StandardScaler(), Ridge())",
            "m = make_pipeline(StandardScaler(), Ridge())",
            "m = [StandardScaler(), PCA(), Ridge()]",
        ],
    ),
    "expect(m).has_steps('DecisionTreeClassifier')": (
        ["from sklearn.tree import DecisionTreeClassifier as Tree; m = Tree()"],
        ["from sklearn.ensemble import RandomForestClassifier as Forest; m = Forest()"],
    ),
    "expect(g).groups_like([0, 0, 1, 1, 2])": (
        [
            "g = np.array([2, 2, 0, 0, 1])",
            "g = pd.Series(list('bbaac'))",
            "g = KMeans(3, n_init=5).fit([[0], [0.1], [5], [5.1], [20]])",
        ],
        ["g = [0, 0, 1, 1, 1]", "g = [0, 1, 2, 3, 4]", "g = [0, 1, 0, 1, 2]", "g = KMeans()"],
    ),
    "expect(g).groups_like([0] * 5 + [1] * 5, at_least=0.9)": (
        ["g = [1] * 4 + [0] * 6"],
        ["g = [1] * 3 + [0] * 7", "g = range(10)"],
    ),
    "expect(c).close_to(PCA(2).fit(X).components_, up_to_sign='rows')": (
        ["c = PCA(2).fit(X).components_ * [[1], [-1]]"],
        ["c = PCA(2).fit(X).components_ * [1, -1, 1]"],
    ),
    "expect(c).equals(confusion_matrix(y, y_held))": (
        ["c = pd.crosstab(y, y_held)", "c = confusion_matrix(y, y_held).tolist()"],
        ["c = confusion_matrix(y_held, y)", "c = confusion_matrix(y, y_held, normalize='all')"],
    ),
}


@pytest.mark.parametrize(("check", "code", "is_right"), cases(WAYS))
def test_right_answers_pass_and_near_misses_fail(check, code, is_right):
    found = verdict(check, code, DATA)
    assert found.outcome in (["passed"] if is_right else ["wrong", "error"]), found


def test_the_labels_stay_in_the_judge():
    sent, ask = [], ferry(names_after("m = LogisticRegression().fit(X, y)", DATA))
    check = CompiledCheck(next(iter(WAYS)), JudgeNames(IMPORTS + DATA), hidden=True)
    assert check.run(lambda request: sent.append(request) or ask(request)).outcome == "passed"
    assert "yes" not in json.dumps(sent)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("y_held, on=held", "one of at_least"),
        ("z_held, on=held, at_least=0.9", "not classes"),
        ("z_held, on=held, metric='rmse', at_least=1", "give at_most"),
        ("y_held, on=held, metric='acuracy', at_least=1", "one of accuracy"),
    ],
)
def test_a_slip_of_the_authors_is_a_fault(arguments, cause):
    found = verdict(f"expect(m).predicts({arguments})", "m = Ridge().fit(X, z)", DATA)
    assert found.outcome == "fault" and cause in found.detail


def test_the_author_hears_of_a_threshold_that_a_constant_reaches():
    check = "expect(p).predicts([0] * 9 + [1], at_least=0.85)"
    assert "without having learnt" in verdict(check, "p = [0] * 9 + [1]", rehearsal=True).detail


@pytest.mark.parametrize("labels", [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0, 1, 1, 0, 1, 0]])
@pytest.mark.parametrize("metric", ["np.mean(a == b)", "np.mean(a != b)"])
def test_the_order_of_the_labels_does_not_turn_a_metric_round(labels, metric):
    good = [1 - labels[0], *labels[1:]]
    check = f"expect(p).predicts({labels}, metric=lambda a, b: {metric}, as_well_as={good})"
    assert verdict(check, f"p = {labels}").outcome == "passed"
    assert verdict(check, f"p = 1 - np.array({labels})").outcome == "wrong"
