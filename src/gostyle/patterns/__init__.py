"""Per-move pattern features, shape dictionaries, pattern vectors and position search."""
