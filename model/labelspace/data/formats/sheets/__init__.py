"""Tables of text cells: CSV, TSV and Excel."""
