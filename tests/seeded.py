"""Property tests that are quick, and the same on every run."""

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
