"""Games with secret fields, solved on the graph in which nothing is hidden.

A view is what one player sees of a position. A history is one way that play can have gone. A
situation, or information set, is all the histories that the mover cannot tell apart.
"""
