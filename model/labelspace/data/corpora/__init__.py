"""Public corpora and labelling tools, in the layouts that they come in."""
