"""Files to tables, and tables to files. Nothing here knows of labels or modalities."""
