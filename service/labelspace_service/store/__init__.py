"""The database and the artefact files that the CLI, servers and workers share."""
