"""Tables, photographs and sounds: an example, training on a merge, and the cost of relabelling."""
