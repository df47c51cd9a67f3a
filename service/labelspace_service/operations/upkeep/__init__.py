"""What a deletion takes with it, and clearing away what nothing uses."""
