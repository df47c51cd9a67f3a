"""What the user states: the project file, reader options, and declarations about labels."""
