"""Relabelling at ten times the size, and refusals past each limit."""
