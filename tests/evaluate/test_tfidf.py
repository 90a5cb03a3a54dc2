import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from sayback.route.evaluation import tfidf


def test_the_routing_baseline_weighs_words_as_scikit_learn_does():
    counts = np.random.default_rng(0).poisson(0.4, (12, 9)).astype(float)
    counts[-1] = counts[:8, 0] = 0  # A message with no words, and a word that is new.
    expected = TfidfTransformer().fit(counts[:8]).transform(counts)
    np.testing.assert_allclose(tfidf(csr_array(counts), known=8).toarray(), expected.toarray())
