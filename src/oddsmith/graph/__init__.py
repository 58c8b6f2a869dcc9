"""The general engine: it finds the positions of any `Game`, and solves their graph.

A position is a tuple of whole numbers that holds the game's fields, and a node is its number in a
graph. A move is a player's choice. A step is a method that runs with no choice, and a decision is a
position at which no step is due. Each way that a move or a step can turn out is an outcome, or
edge. In values and payoffs, seat 0 is the player who is to move.
"""
