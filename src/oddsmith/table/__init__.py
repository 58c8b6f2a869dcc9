"""A game in progress: its record, its steps and its review. The page and the terminal share it.

A step is one entry of a game's record: a roll, a move, a turn reported only by its result, or a
correction of the players and scores. A moment is the state between two steps, and a stepper applies
the steps of one kind of game. The mover is the player whose turn it is.
"""
