"""Measurements of quality and speed. `docs/benchmarks.md` holds their results."""
