"""The web explorer: static files that call the HTTP API."""
