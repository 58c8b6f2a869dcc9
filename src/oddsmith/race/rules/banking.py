"""Why a pot may not be banked, in words."""

from collections import defaultdict

from oddsmith.model.text import listed
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import BANK, ROLL, PlayableRace
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.turn_rules import TurnRules
from oddsmith.race.rules.words import combination
from oddsmith.turn.dice.face_names import written


def why_not(race: PlayableRace, score: int, pot: int, left: int) -> str:
    """Return the reason for a bank that the referee refuses, with so many dice left."""
    terms = race.terms
    least = referee.least_bank(terms, score)
    if not pot:
        return "the pot is empty"
    if pot < least:
        purpose = "" if least == terms.min_bank else " to get on the board"
        return f"the pot is too small (the least is {least:,}{purpose})"
    if pot > referee.most_pot(terms, score):
        return "the finish must be exact"
    if pot > referee.most_bank(terms, score):
        return f"the finish must be exact, and no later bank may be under {terms.min_bank:,}"
    if left == race.dice and race.hot_dice != "optional":
        return "hot dice must be rolled"
    unconfirmed = listed((combination(key, race.faces) for key in race.roll_after), "or")
    return f"a keep with {unconfirmed} must be followed by a roll"


def banks_left_out(race: PlayableRace, position: RacePosition) -> list[str]:
    """Return a sentence for each reason that takes a bank out of a position's moves."""
    race = race.seated(position.seat)
    moves = race.moves(position)
    score = position.score[0]
    if isinstance(race, TurnRules):
        return [
            f"'{move}' is not offered: {why_not(race, score, position.pot + move.points, 0)}."
            for move in race.written_moves(position)
            if move not in moves
        ]
    rolls = [move for move in moves if move.action == ROLL]
    banked = {(move.keep, move.dice) for move in moves if move.action == BANK}
    refused = defaultdict[str, list[str]](list)  # the keeps, by reason
    for move in rolls:
        if (move.keep, move.dice) not in banked:
            kept = race.kept(position, move)
            keep = f"keep {written(race.faces, move.keep)}"
            refused[why_not(race, score, kept.pot, kept.left)].append(keep)

    sentences = []
    for reason, keeps in refused.items():
        where = "" if len(keeps) == len(rolls) else f" after {listed(dict.fromkeys(keeps), 'or')}"
        sentences.append(f"Banking is not offered{where}: {reason}.")
    if position.roll:
        room = referee.most_pot(race.terms, score) - position.pot
        every_keep = race.stages.keeps(position.hand, position.roll, position.sets)
        if any(keep.points > room for keep in every_keep):
            sentences.append(f"No keep of over {room:,} is offered: the finish must be exact.")
    return sentences
