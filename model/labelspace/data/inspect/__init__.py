"""A dry run of the intake, and what it reports."""
