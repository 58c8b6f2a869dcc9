"""The solver of a two-player race to a target. `proof.solve_duel` is its entry point.

A diagonal is all the pairs of scores with one sum. A bank raises the sum, so diagonals are solved
from the highest down, and one such sweep over all the scores is a pass. A start is the mover's
chance of winning as a turn begins with fresh dice. `docs/proofs.md` has the proof.
"""
