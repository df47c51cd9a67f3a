"""What the user states: declarations about labels."""
