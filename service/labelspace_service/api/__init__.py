"""The HTTP service: one module of routes for each resource."""
