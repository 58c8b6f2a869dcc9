"""Races among three to eight players. A turn is solved when it comes up, from what follows it."""
