"""Game record formats other than SGF."""
