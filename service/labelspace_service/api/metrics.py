"""Prometheus metrics, summed over a server's processes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from labelspace.errors import LabelspaceError
from labelspace_service.operations.jobs import State, count_jobs
from labelspace_service.operations.workers import count_workers
from labelspace_service.store.store import Store

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        own = None if shared else self._registry
        if shared:
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(self)
        requests = Histogram(
            "labelspace_request_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            buckets=_SECONDS,
            registry=own,
        )
        self.request_seconds = cache(requests.labels)
        self.samples = Counter("labelspace_projected_samples", "Samples projected.", registry=own)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """What the store knows. It is the same from every server."""
        reached = False
        with suppress(LabelspaceError):
            counts, workers = count_jobs(self._store), count_workers(self._store)
            jobs = GaugeMetricFamily("labelspace_jobs", "Jobs in the store.", labels=["state"])
            for state in get_args(State):
                jobs.add_metric([state], counts.get(state, 0))
            yield jobs
            yield GaugeMetricFamily("labelspace_workers", "Workers with a heartbeat.", workers)
            reached = True
        yield GaugeMetricFamily("labelspace_database_up", "1 if the database answers.", reached)

    def render(self) -> bytes:
        return generate_latest(self._registry)
