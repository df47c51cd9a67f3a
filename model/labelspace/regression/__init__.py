"""Kernel regression, with each row predicted from the others."""
