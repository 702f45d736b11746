"""The recipe that rebuilds the bundled models."""
