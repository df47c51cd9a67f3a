"""What a label is on the axes, and what its name says."""
