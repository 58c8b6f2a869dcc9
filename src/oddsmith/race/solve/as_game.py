"""A race as a `Game`, for the general engine, which checks the race engine and gives fractions.

It is built from the same turn table and referee. Amounts are in the game's unit.
"""

from math import lcm

from oddsmith.model.declarations import Each, move, rule, step
from oddsmith.model.game import Game
from oddsmith.race.rules import referee
from oddsmith.race.rules.referee import Terms
from oddsmith.race.solve import TurnTables
from oddsmith.turn.table import FREELY, NEVER, Choice, Stage, TurnTable

_FLOOD, _WIN = 1, 2  # indices in `_weights`, where 0 is the bust


def _weights(stage: Stage) -> list[int]:
    chances = [stage.bust, stage.flood, stage.win, *(outcome.chance for outcome in stage.outcomes)]
    whole = lcm(*(chance.denominator for chance in chances))
    return [int(chance * whole) for chance in chances]


class RaceGame(Game):
    """One turn. Subclasses say what its end leads to."""

    score: Each[int]
    busts: Each[int]
    place: int  # see `RacePosition.turn`
    pot: int
    stage: int
    rolled: int  # the outcome of the roll to keep from, or 0

    def __init__(self, terms: Terms, tables: TurnTables, cut: int = 0, hopeless: int = 0) -> None:
        """`tables` has each seat's turn. Stages of different tables are numbered consecutively.

        Two limits keep the game finite. From a pot of `cut` on, a stage that can bust must be
        banked where it may be. `hopeless` is a pot that nobody is taken to overtake.
        """
        super().__init__()
        self.terms = terms
        self.cut = cut
        self.hopeless = hopeless
        offsets = dict[TurnTable, int]()
        stages = list[Stage]()
        self.keeps = []
        self.passes = []
        self.banks_large_pots = []
        for table in dict.fromkeys(tables):
            offsets[table] = offset = len(stages)
            stages += table.stages
            for stage in table.stages:
                keeps = [[Choice(p, offset + to) for p, to in c] for _, c in stage.outcomes]
                # The compiler infers the list's type from a choice, so a stage with none gets a
                # dummy, which has no weight and is never drawn.
                self.keeps.append([[], [], [], *(keeps or [[Choice(0, 0)]])])
                self.passes.append(offset + stage.passes)
                self.banks_large_pots.append(table.banks_large_pots)
        self.offsets = [offsets[table] for table in tables]
        self.firsts = [offsets[table] + table.start for table in tables]
        self.is_risky = [stage.risk > 0 for stage in stages]
        self.is_forced = [not stage.may_bank for stage in stages]
        self.rolls = [stage.rolls for stage in stages]
        self.weights = list(map(_weights, stages))

    @step
    def throw_dice(self) -> None:
        self.rolled = self.draw(self.weights[self.stage])
        if self.rolled == _WIN:
            self.win_outright()
        elif not self.choices():
            left_with, busts = referee.after_bust(
                self.terms, self.score[0], self.busts[0], self.rolled == _FLOOD
            )
            self.busts[0] = busts
            self.rolled = 0
            self.pot = 0
            self.stage = 0
            self.finish_turn(left_with)

    def choices(self) -> list[Choice]:
        room = referee.most_pot(self.terms, self.score[0]) - self.pot
        return [
            choice
            for choice in self.keeps[self.stage][self.rolled]
            if choice.points <= room
            and (self.rolls[choice.stage] != NEVER or self.can_bank(choice))
        ]

    def can_bank(self, choice: Choice) -> bool:
        return referee.may_bank(self.terms, self.score[0], self.pot + choice.points, False)

    def is_open(self) -> bool:
        """Whether the player is free to roll: no keep is due, and no bank is forced."""
        return not self.rolled and (self.rolls[self.stage] == FREELY or not self.may_bank())

    @move(choice=lambda g: g.choices())
    def keep(self, choice: Choice) -> None:
        self.rolled = 0
        self.stage = choice.stage
        self.add(choice.points)

    @move(when=lambda g: not g.rolled and g.may_bank())
    def bank(self) -> None:
        self.busts[0], self.stage = 0, self.passes[self.stage]
        self.finish_turn(self.score[0] + self.pot)

    def may_bank(self) -> bool:
        return referee.may_bank(self.terms, self.score[0], self.pot, self.is_forced[self.stage])

    @move(when=lambda g: g.is_open() and g.may_roll())
    def roll(self) -> None:
        self.then(self.throw_dice)

    def may_roll(self) -> bool:
        is_past_cut = self.cut and self.pot >= self.cut and self.is_risky[self.stage]
        return not (is_past_cut and self.may_bank())

    def add(self, points: int) -> None:
        self.pot = min(self.pot + points, referee.pot_to_go_out(self.terms, self.score[0]))

    def win_outright(self) -> None:
        self.win()

    def finish_turn(self, score: int) -> None:
        raise NotImplementedError

    def start_turn(self) -> None:
        self.pot, self.stage = 0, self.firsts[self.place % len(self.firsts)]
        self.then(self.throw_dice)


class OneTurn(RaceGame):
    """The `points` objective."""

    def add(self, points: int) -> None:
        self.gain(max(self.pot + points - self.cut, 0))  # past the cut, nothing is put at risk
        self.pot = min(self.pot + points, self.cut)

    def finish_turn(self, score: int) -> None:
        self.gain(score - self.score[0])
        self.end()


class Alone(RaceGame):
    """The `turns` objective."""

    minimize = True

    def win_outright(self) -> None:
        self.gain(1)
        self.end()

    def finish_turn(self, score: int) -> None:
        self.gain(1)
        self.score[0] = score
        if referee.is_out(self.terms, score):
            self.end()
        else:
            self.start_turn()


class Contest(RaceGame):
    """The `win` objective, in which a turn may start with an offer to piggyback."""

    is_offered: bool  # the pot and the stage are the last banker's

    @move(when=lambda g: g.is_offered)
    def fresh(self) -> None:
        self.is_offered = False
        self.start_turn()

    def may_bank(self) -> bool:
        return not self.is_offered and super().may_bank()

    def wins_at_once(self) -> bool:
        return referee.wins_at_once(self.terms, self.place, self.players)

    def pass_turn(self) -> None:
        self.end_turn()
        if self.terms.rounds:
            self.place += 1
        elif self.terms.has_seats:
            self.place = (self.place + 1) % self.players

    def offer_or_start(self) -> None:
        self.is_offered = 0 < self.pot <= referee.most_passed(self.terms, self.score[0])
        if not self.is_offered:
            self.start_turn()


class Duel(Contest):
    """Two players."""

    players = 2
    is_last: bool
    need: int  # in a last turn: what is still to gather, which is then all that matters
    can_tie: bool

    @move(when=lambda g: g.is_open() and g.may_roll())
    def roll(self) -> None:
        if self.is_last and self.is_offered:
            self.need = max(self.need - self.pot, 0)
            self.pot = 0
        self.is_offered = False
        self.then(self.throw_dice)

    def may_bank(self) -> bool:
        return not self.is_last and super().may_bank()

    def can_bank(self, choice: Choice) -> bool:
        return self.is_last or super().can_bank(choice)

    @move(when=lambda g: g.can_tie and g.need == 1 and g.may_stop())
    def tie(self) -> None:
        self.end()

    def may_stop(self) -> bool:
        return not (self.rolled or self.is_offered or self.is_forced[self.stage])

    def is_steady(self) -> bool:
        """Whether the pot changes nothing from the cut on."""
        is_taken = referee.may_piggyback(self.terms, self.score[1])
        return is_taken or not self.banks_large_pots[self.stage]

    def may_roll(self) -> bool:
        return self.is_last or self.is_offered or self.is_steady() or super().may_roll()

    def add(self, points: int) -> None:
        if self.is_last:
            self.need = max(self.need - points, 0)
            if not self.need and self.may_stop():
                self.win()
        elif self.wins_at_once():
            super().add(points)
        else:
            self.pot = min(self.pot + points, self.cut if self.is_steady() else self.hopeless)

    def finish_turn(self, score: int) -> None:
        if self.is_last:
            self.lose()
        elif referee.is_out(self.terms, score) and self.wins_at_once():
            self.win()
        else:
            self.score[0] = score
            self.pass_turn()
            self.is_offered = 0 < self.pot <= referee.most_passed(self.terms, self.score[0])
            if referee.is_out(self.terms, score):
                self.is_last = True
                self.need = referee.pot_to_overtake(self.terms, self.score[0], score)
                self.can_tie = referee.can_tie(self.terms, self.score[0], score)
                self.score[0] = self.score[1] = self.busts[0] = 0
            if not self.is_offered:
                self.start_turn()


class Many(Contest):
    """Any number of players. With a final round, pots stop at `cut`."""

    players = rule(3)

    @move(when=lambda g: g.is_open())
    def roll(self) -> None:
        self.is_offered = False
        self.then(self.throw_dice)

    def may_bank(self) -> bool:
        """Whether to offer a bank. One short of the leader in a last turn would surely lose."""
        mark = max(self.score) + (not self.terms.split_ties)
        is_short = referee.is_out(self.terms, max(self.score)) and self.score[0] + self.pot < mark
        return not is_short and super().may_bank()

    def add(self, points: int) -> None:
        if self.terms.final_round:
            self.pot = min(self.pot + points, self.cut)
        else:
            super().add(points)

    def finish_turn(self, score: int) -> None:
        # Among players who have had their last turn, only the highest score still matters. The
        # others are normalised, to make fewer positions.
        is_last = referee.is_out(self.terms, max(self.score))
        for seat in range(self.players):
            if referee.is_out(self.terms, self.score[seat]) and self.score[seat] < score:
                self.score[seat] = self.terms.target
        self.score[0] = score if referee.is_out(self.terms, score) or not is_last else 0
        self.play_on()

    def play_on(self) -> None:
        self.pass_turn()
        if referee.is_over(self.terms, self.score, self.place):
            seats = range(self.players)
            self.highest_wins([referee.sharers_with(self.terms, self.score, n) for n in seats])
        else:
            self.offer_or_start()


class Uncut(Many):
    """A race with no limit on the pot, for a turn that can gather only so much."""

    def may_bank(self) -> bool:
        must_roll = self.is_offered or self.is_forced[self.stage]
        return referee.may_bank(self.terms, self.score[0], self.pot, must_roll)

    def add(self, points: int) -> None:
        self.pot += points

    def finish_turn(self, score: int) -> None:
        self.score[0] = score
        if self.terms.repeats:  # only the lead matters once all are out
            excess = max(min(self.score) - self.terms.target, 0)
            for seat in range(self.players):
                self.score[seat] -= excess
        self.play_on()


class UncutAlone(RaceGame):
    """The `score` objective with no limit on the pot, for a turn that gathers only so much."""

    def add(self, points: int) -> None:
        self.pot += points

    def finish_turn(self, score: int) -> None:
        self.score[0] = score
        self.place += 1
        if self.place < self.terms.rounds:
            self.start_turn()
        else:
            self.gain(score)
            self.end()
