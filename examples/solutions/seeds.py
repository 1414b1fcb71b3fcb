"""Synthetic seeds of three varieties. The handout's seeds.csv is `sample(150, 1)`."""

import functools

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MEASURES = ["length", "width", "mass"]
MEANS = {"early": (5.0, 2.6, 40), "late": (6.4, 2.8, 46), "winter": (5.6, 3.5, 52)}


def sample(size, seed):
    rng = np.random.default_rng(seed)
    varieties = rng.choice(list(MEANS), size)
    measures = rng.normal([MEANS[name] for name in varieties], (0.25, 0.15, 9))
    return pd.DataFrame(measures.round(2), columns=MEASURES).assign(variety=varieties)


def held_out():
    seeds = sample(400, 2)
    return seeds[MEASURES], seeds["variety"]


@functools.cache
def model():
    seeds = pd.read_csv("seeds.csv")
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    return pipeline.fit(seeds[MEASURES], seeds["variety"])


def standardised():
    return StandardScaler().fit_transform(pd.read_csv("seeds.csv")[MEASURES])


def components():
    return PCA(2).fit(standardised()).components_
