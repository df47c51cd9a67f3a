"""Tables, folders and archives become datasets; the one way a sample is decoded."""
