"""How long the explorer takes to open a space of 100,000 samples."""
