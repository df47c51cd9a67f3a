"""The default method on real emotion corpora, beside plain classifiers and a dictionary."""
