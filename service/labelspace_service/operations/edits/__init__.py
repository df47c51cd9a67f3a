"""What raises a version's revision: taxonomies, calibrations, rules and reviews."""
