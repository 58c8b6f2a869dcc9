"""The best play of a race of so many rounds, for one player or two."""

from oddsmith.model.rules import Objective

SCORE = Objective("score", "expected final score")
