"""From a table's cells to each row's labels."""
