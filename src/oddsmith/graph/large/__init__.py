"""Solvers for games that are too large to keep every position and outcome as a graph.

`turn` solves a game that repeats one turn, and `layered` solves a layer of positions at a time.
Both store only some positions' values, from which `lookahead` values the rest.
"""
