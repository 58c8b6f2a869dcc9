"""Checking whether a bank that players report without its rolls could have happened."""

from oddsmith.race.race import Race
from oddsmith.race.rules import referee
from oddsmith.race.rules.moves import FRESH
from oddsmith.race.rules.position import RacePosition


def hands_left_by(race: Race, position: RacePosition, pot: int) -> set[int]:
    """Return the number of each hand that can be left when rolls from here end in this bank."""
    onward = [position]
    if not position.rolling:
        onward = [race.kept(position, move) for move in race.moves(position) if move != FRESH]
    if position.passed:
        onward.append(race.play(position, FRESH))
    starts = [(each.pot // race.unit, race.stage_of(each)) for each in onward]
    stages = race.table.stages_with_pot(starts, pot // race.unit)
    if position.roll:  # the roll that is showing may have been the last
        stages += [stage for start, stage in starts if start * race.unit == pot]
    return {
        race.stages.labels[stage].hand
        for stage in stages
        if referee.may_bank(race.terms, position.score[0], pot, race.stages.labels[stage].must_roll)
    }
