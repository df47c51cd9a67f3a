"""How many axes an attribute has, and which way they lie."""
