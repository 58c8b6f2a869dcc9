"""What a race is: its rule files, words, scoring, positions, moves and referee."""
