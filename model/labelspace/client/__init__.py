"""A client for a running service. It imports neither torch nor the service."""

from labelspace.client.client import Client, connect

__all__ = ["Client", "connect"]
