"""Generators of images whose true factors are known."""
