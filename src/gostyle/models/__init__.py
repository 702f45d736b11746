"""Model files, the bundled models, the token encoder and the move network."""
