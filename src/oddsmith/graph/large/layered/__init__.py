"""The solver that works in layers. See `docs/architecture.md`.

A layer is a set of positions that lead only to each other and to layers that are already solved.
Only one layer's edges are in memory at a time.
"""
