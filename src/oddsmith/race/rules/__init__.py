"""What a race is: its rule files, words, scoring, positions, moves and referee.

In a race, players take turns to roll dice and gather points in a pot. They may bank the pot, which
adds it to their score, or roll on and risk a bust, which loses it. A flood loses the score as well.
"""
