"""Labels, and labelled rows as arrays."""
