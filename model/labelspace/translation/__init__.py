"""The joint table of two taxonomies, and all that is read from it."""
