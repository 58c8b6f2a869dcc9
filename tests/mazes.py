"""Any small game as a table of rooms, and the total of a strategy in one, by plain algebra."""

from fractions import Fraction

from oddsmith import Game, move, rule

WIN, LOSE, DRAW = -1, -2, -3


class Maze(Game):
    """`rooms[room][door]` lists outcomes as (weight, next room or ending, gain, ends the turn)."""

    players = rule(1)
    minimize = rule(False)
    rooms = rule([])
    room: int

    @move(door=lambda g: range(len(g.rooms[g.room])))
    def take(self, door):
        outcomes = self.rooms[self.room][door]
        _, self.room, gain, ends_turn = outcomes[self.draw([outcome[0] for outcome in outcomes])]
        if gain:
            self.gain(gain, over=2)
        if self.room == WIN:
            self.win()
        elif self.room == LOSE:
            self.lose()
        elif self.room == DRAW:
            self.end()
        elif ends_turn:
            self.end_turn()


def solved(matrix):
    """Solve rows of [coefficients..., constant] by Gauss-Jordan elimination."""
    for column in range(len(matrix)):
        pivot = next(row for row in matrix[column:] if row[column])
        matrix.remove(pivot)
        matrix = [
            [a - row[column] * b / pivot[column] for a, b in zip(row, pivot, strict=True)]
            for row in matrix
        ]
        matrix.insert(column, [entry / pivot[column] for entry in pivot])
    return [row[-1] for row in matrix]


def reach(chain, state):
    found = [state]
    for state in found:
        found += {after for _, after, _ in chain[state] if after is not None} - set(found)
    return found


def total(chain, start, endless):
    """Return the expected total of a chain of (chance, next state or None, gain)."""
    states = reach(chain, start)
    ends = {
        s for s in states if any(o[1] is None for later in reach(chain, s) for o in chain[later])
    }
    if len(ends) < len(states) and endless is None:
        return None
    rows = []
    for state in states:
        row = [Fraction(state == other) for other in states] + [
            Fraction(0 if state in ends else endless)
        ]
        for chance, after, gain in chain[state] if state in ends else []:
            row[-1] += chance * gain
            if after is not None:
                row[states.index(after)] -= chance
        rows.append(row)
    return solved(rows)[0]


def weighed(outcomes):
    return [(Fraction(weight, sum(o[0] for o in outcomes)), *rest) for weight, *rest in outcomes]


def lone_chain(rooms, doors, sign):
    return {
        room: [
            (chance, after if after >= 0 else None, sign * (Fraction(gain, 2) + (after == WIN)))
            for chance, after, gain, _ in weighed(rooms[room][door])
        ]
        for room, door in enumerate(doors)
    }


def sure(room, gain=0):
    return [(1, room, 2 * gain, 0)]
