"""Sources, containers, archives, chunking and text encodings."""
