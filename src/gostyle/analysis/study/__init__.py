"""What a player should study: the costliest themes, and shapes chosen unlike stronger players."""
