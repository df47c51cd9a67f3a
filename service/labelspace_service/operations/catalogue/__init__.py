"""What the store holds of spaces, their revisions and their mappings."""
