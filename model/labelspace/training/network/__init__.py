"""The autoencoder, for pixels and for the paper's methods."""
