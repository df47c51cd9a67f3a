"""Every experiment of the paper under all three methods, and harder ones under ours."""
