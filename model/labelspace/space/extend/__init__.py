"""Adding to a fitted space: taxonomies and calibrations."""
