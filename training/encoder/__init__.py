"""The recipe of the token encoder."""
