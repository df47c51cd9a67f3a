"""Durable jobs on DBOS, run by worker processes."""
