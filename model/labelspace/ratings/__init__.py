"""Numbers that people gave to samples, and how they go with labels. It is maths on arrays."""
