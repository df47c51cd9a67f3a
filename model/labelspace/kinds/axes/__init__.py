"""Choosing, counting and turning axes, for the kernel fit and the network alike."""
