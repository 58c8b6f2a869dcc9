"""Solving games such as Yahtzee, whose turns are all alike but for the fields that outlast them.

Lasting fields, such as the open boxes, carry over between turns. Short-lived ones, such as the
dice, matter only within a turn. One turn is executed symbolically, which gives its value as a
formula in the lasting fields. That is then evaluated for every position between turns.
"""
