"""scikit-learn's logistic regression on the TF-IDF of words and their pairs."""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.processes import Json, answer_cases, read_json, write_json

_FEATURES = {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True}


def train(job: Json) -> None:
    vectorizer = TfidfVectorizer(**_FEATURES)
    features = vectorizer.fit_transform(text for texts in job["windows"] for text in texts)
    labels = [label for label, texts in enumerate(job["windows"]) for _ in texts]
    model = LogisticRegression(C=3, class_weight="balanced", max_iter=300).fit(features, labels)
    np.savez(
        Path(job["folder"], "model.npz"), idf=vectorizer.idf_, weights=model.coef_, bias=model.intercept_
    )
    write_json(Path(job["folder"], "terms.json"), {"terms": vectorizer.get_feature_names_out().tolist()})


def answer(job: Json) -> Json:
    saved = np.load(Path(job["folder"], "model.npz"))
    vectorizer = TfidfVectorizer(
        vocabulary=read_json(Path(job["folder"], "terms.json"))["terms"], **_FEATURES
    )
    vectorizer.idf_ = saved["idf"]
    model = LogisticRegression()
    # In this order, a product with one sparse row copies nothing.
    model.coef_, model.intercept_ = np.asfortranarray(saved["weights"]), saved["bias"]
    model.classes_ = np.array(job["channels"])
    return answer_cases(job, lambda case: str(model.predict(vectorizer.transform([case["text"]]))[0]))
