"""The recipe of the fingerprint, the style space and the trait norms."""
