"""What games say about a player: rank, style, fingerprint, traits and habits."""
