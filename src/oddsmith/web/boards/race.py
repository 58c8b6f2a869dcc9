"""What all races have in common on the page: scores, the goal, and how a turn ends."""

from abc import abstractmethod

from oddsmith.model.text import listed
from oddsmith.model.turn import BANKED, FLOODED, WON
from oddsmith.race.race import Race
from oddsmith.race.rules import referee
from oddsmith.race.rules.position import RacePosition
from oddsmith.race.rules.settings import WHOLE_SCORE
from oddsmith.table.stepper import Moment
from oddsmith.web.boards.board import BAD, GOOD, Board, Corrections, Event


class RaceBoard(Board):
    """A race, whatever its turn."""

    @abstractmethod
    def race(self, moment: Moment) -> Race:
        """Return the rules for those now playing."""

    @abstractmethod
    def position(self, moment: Moment) -> RacePosition:
        """Return the scores and the pot."""

    def scores(self, moment: Moment) -> dict[int, int]:
        return dict(zip(moment.order, self.position(moment).score, strict=True))

    def target(self, moment: Moment) -> int | None:
        race = self.race(moment)
        return None if race.rounds else race.target

    def busts(self, moment: Moment) -> dict[int, int]:
        return dict(zip(moment.order, self.position(moment).busts, strict=True))

    def goal(self, moment: Moment) -> str:
        race = self.race(moment)
        position = self.position(moment)
        if race.rounds:
            return f"Round {min(position.round + 1, race.rounds)} of {race.rounds}"
        if race.finish == "exact":
            return f"To exactly {race.target:,}"
        is_final = referee.is_out(race.terms, max(position.score)) and not moment.result
        return f"To beat: {max(position.score):,}" if is_final else f"To {race.target:,}"

    def standing(self, moment: Moment) -> str:
        position = self.position(moment)
        return f"{position.standing()}, pot {position.pot:,}"

    def corrections(self, moment: Moment) -> Corrections:
        race = self.race(moment)
        return Corrections(
            scores=True,
            results=True,
            flood=bool(race.seated(self.position(moment).seat).table.floods),
            busts=race.terms.streak > 1,
            round=min(self.position(moment).round + 1, race.rounds) or None,
        )

    def notes(self, moment: Moment) -> list[str]:
        terms = self.race(moment).terms
        position = self.position(moment)
        score, *others = position.score
        mark = max(others, default=0)
        notes = []
        is_last_round = bool(others) and position.round == terms.rounds - 1
        if (referee.is_out(terms, mark) or is_last_round) and mark >= score:
            notes.append(f"Last turn: bank more than {mark - score:,} to take the lead.")
        if terms.exact_finish:
            notes.append(f"Needs exactly {terms.target - score:,} more.")
        if not referee.on_board(terms, score):
            notes.append(f"Needs {referee.least_bank(terms, score):,} to get on the board.")
        left_with, _ = referee.after_bust(terms, score, position.busts[0], is_flood=False)
        if left_with < score:
            which = f"makes {terms.streak} in a row, and " if terms.streak > 1 else ""
            notes.append(f"A bust now {which}brings {self._penalty(moment, score - left_with)}.")
        return notes

    def tell_ending(self, event: Event, before: Moment, after: Moment) -> Event:
        """Add to an event how its step ended the turn."""
        if after.ending == WON:
            event.headline = "An outright win!"
            event.tone = GOOD
        elif after.ending == BANKED:
            self._tell_bank(event, before, after)
        else:
            self._tell_loss(event, before, after)
        return event

    def _tell_bank(self, event: Event, before: Moment, after: Moment) -> None:
        terms = self.race(before).terms
        name = before.mover.name
        was = self.position(before).score[0]
        score = self.scores(after)[before.order[0]]
        how = "is on the board" if not referee.on_board(terms, was) else f"has {score:,}"
        event.pot = score - was
        event.sentences.append(f"{name} banked {score - was:,}, and {how}.")
        mark = max(self.position(before).score)
        if after.result or not referee.is_out(terms, score) or score <= mark:
            return
        if referee.is_out(terms, mark) and not terms.repeats:
            event.sentences.append("That takes the lead.")
            return
        waiting = after.order[:-1]
        if terms.equal_turns:
            waiting = waiting[: len(after.order) - self.position(after).seat]
        who = listed(after.seats[player].name for player in waiting)
        who = "Everyone else" if len(waiting) == len(after.order) - 1 > 1 else who
        verb = "have" if 1 < len(waiting) < len(after.order) - 1 else "has"
        event.headline = "Final round!"
        event.tone = GOOD
        event.sentences.append(f"{who} {verb} one more turn to beat it.")

    def _tell_loss(self, event: Event, before: Moment, after: Moment) -> None:
        terms = self.race(before).terms
        position = self.position(before)
        name = before.mover.name
        is_flood = after.ending == FLOODED
        score = position.score[0]
        event.headline = "Flood!" if is_flood else "Bust!"
        event.tone = BAD

        lost = [f"the pot of {position.pot:,}"] if position.pot else []
        if is_flood and (left := referee.after_flood(terms, score)) < score:
            lost.append(f"the whole score of {score:,}")
            score = left
        event.sentences.append(f"{name} loses {listed(lost or ['the turn'])}.")

        if not referee.has_streak(terms):
            return
        count = position.busts[0] + 1
        penalty = score - self.scores(after)[before.order[0]]
        if count < terms.streak:
            event.sentences.append(
                f"That is bust {count} of the {terms.streak} that bring a penalty."
            )
            return
        cause = f"{count} busts in a row bring" if count > 1 else "Every bust brings"
        event.sentences.append(f"{cause} {self._penalty(before, penalty)}.")
        if penalty:
            event.headline = f"{event.headline} And a penalty"

    def _penalty(self, moment: Moment, taken: int) -> str:
        """Return the penalty in words, with what it takes where the floor makes that less."""
        terms = self.race(moment).terms
        if terms.penalty == WHOLE_SCORE:
            return f"the loss of all points above {terms.floor:,}"
        words = f"a penalty of {terms.penalty:,}"
        if taken < terms.penalty:
            words += f", but nobody drops below {terms.floor:,}, so it takes {taken:,}"
        return words
