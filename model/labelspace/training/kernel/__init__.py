"""The encoder for vectors and embeddings: kernel regression, fitted without torch."""
