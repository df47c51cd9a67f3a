"""Each use case, once. The API, the CLI and jobs only call these."""
