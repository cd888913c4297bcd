"""Scores scikit-learn's models on each line of JSON {score, X, y, testX, testY}, and prints a line of JSON for each."""

import json
import sys
import warnings

import numpy as np
from sklearn import ensemble, linear_model, metrics, neural_network
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
threadpool_limits(1)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def r2(X, y, test_X, test_y):
    mlp = neural_network.MLPRegressor(early_stopping=True, random_state=0)
    models = {
        "linear": scaled(linear_model.RidgeCV(np.logspace(-3, 4, 29))),
        "boosting": ensemble.HistGradientBoostingRegressor(random_state=0),
        "forest": ensemble.RandomForestRegressor(random_state=0),
        "mlp": TransformedTargetRegressor(scaled(mlp), transformer=StandardScaler()),
    }
    return {name: metrics.r2_score(test_y, model.fit(X, y).predict(test_X)) for name, model in models.items()}


def log_loss(X, y, test_X, test_y):
    def score(model):
        truth = test_y[:, None] == model.fit(X, y).classes_
        return -np.log(np.maximum((model.predict_proba(test_X) * truth).sum(axis=1), 1e-6)).mean()

    logistic = linear_model.LogisticRegressionCV(Cs=np.logspace(-3, 3, 13), scoring="neg_log_loss", max_iter=200)
    return {
        "linear": score(scaled(logistic)),
        "boosting": score(ensemble.HistGradientBoostingClassifier(random_state=0)),
        "forest": score(ensemble.RandomForestClassifier(random_state=0)),
    }


for line in sys.stdin:
    case = json.loads(line)
    arrays = (np.array(case[name], dtype=float) for name in ("X", "y", "testX", "testY"))
    print(json.dumps({"r2": r2, "logLoss": log_loss}[case["score"]](*arrays)))
