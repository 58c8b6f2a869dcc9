"""Writing the policies of an evaluation. Turns that a strategy cannot tell apart share one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.kernels.compiling import compiled
from oddsmith.model.errors import TooLarge
from oddsmith.model.machine import in_parallel
from oddsmith.race.play import card, choices, version
from oddsmith.race.play.card_tables import measures_of
from oddsmith.race.play.choices import BUSTS, SCORES, VIEW
from oddsmith.race.play.in_rounds import goes_by_lead
from oddsmith.race.play.layout import MEND, Standings
from oddsmith.race.play.policies import (
    CHANGE,
    END,
    EVER_TAKES,
    JOB,
    LAST_POT,
    MOST_PASSED,
    MOST_PLACES,
    TOP,
    SeatedRace,
    write_policies,
    writer_for,
)
from oddsmith.race.play.rolls import FIRST_KEEP
from oddsmith.race.play.seating import Seating
from oddsmith.race.play.slots import told_apart
from oddsmith.race.play.tables import NO_TABLE, distinct
from oddsmith.turn.plan import Integers

_MOST_ASKED = 5e8  # rolls that are put to a function which looks at the other scores
_BATCH = 1 << 16  # pots times stages
_OTHERS = {*range(SCORES, VIEW)} - {SCORES, BUSTS}  # the columns of a view about other players


class Policies:
    """The policies of one seating, as they are written layer by layer."""

    def __init__(self, seating: Seating, frees_optimal: bool) -> None:
        """If it `frees_optimal`, the best play's table is given up once its policy is written."""
        self._frees_optimal = frees_optimal
        self._seating = seating
        self._terms = seating.context.terms
        self.changes = np.zeros(0, CHANGE)
        self._room = 1 << 16  # for the changes of a batch

    def game(self, seat: int, with_tables: bool = False) -> SeatedRace:
        """Return what kernels need to ask a seat. Some need tables, but for a last turn."""
        context = self._seating.context.seated(seat)
        seating = self._seating
        seats = seating.seats(seat=seat) if with_tables else seating.without_tables(seat)
        return SeatedRace(self._terms, context.rolls, seats, context.slots)

    def _as_card_sees(self, seat: int) -> SeatedRace:
        """Return the same, with an outcome for all the rolls in which a card plays alike."""
        game = self.game(seat)
        firsts = game.rolls.spans[:, FIRST_KEEP]
        marks = game.seats.cards.picks[seat].take(firsts, axis=1, mode="clip")
        keeps = marks[..., : choices.COLUMN]
        keeps[:] = (keeps - firsts[:, None]).clip(choices.UNASKED)
        return game._replace(slots=told_apart(game.slots, game.rolls, np.hstack(marks)))

    def write(self, layer: Standings) -> None:
        """Give a layer's turns their policies and tops. A best reply has none until it is found."""
        seating = self._seating
        seat = layer.turn % layer.players
        turns = layer.turns
        if seating.kinds[seat] == choices.BEST_REPLY and seating.reply is NO_TABLE:
            turns["top"] = turns["last_pot"] + self._terms.exact_finish
            return
        for alike, unread in self._groupings(layer, seat):
            firsts, which = distinct(alike)
            jobs = np.zeros((len(firsts), JOB), np.int64)
            np.maximum.at(jobs[:, LAST_POT], which, turns["last_pot"].astype(np.int64))
            np.maximum.at(jobs[:, MOST_PASSED], which, turns["most_passed"].astype(np.int64))
            first = len(self.changes)
            self._write_jobs(layer, firsts, jobs)
            turns["first_change"] = np.append(first, jobs[:-1, END])[which]
            turns["end_change"], turns["top"] = jobs[which, END], jobs[which, TOP]
            if not unread & seating.columns_read(seat):
                break
        turns["last_pot"] = jobs[which, LAST_POT]
        turns["most_passed"] *= jobs[which, EVER_TAKES] > 0
        if self._frees_optimal and seating.kinds[seat] == choices.OPTIMAL:
            seating.context.free_optimal()

    def _groupings(self, layer: Standings, seat: int) -> Iterator[tuple[Integers, set[int]]]:
        """Yield ever finer ways to tell turns apart, each with what a function must not read."""
        terms = self._terms
        kind = self._seating.kinds[seat]
        is_closing = layer.players > 1 and layer.turn + 1 == terms.rounds * layer.players
        own = np.column_stack([layer.busts[:, 0], layer.scores[:, 0]])
        by_lead = terms.rounds > 0 and goes_by_lead(self._seating)
        if (source := self._seating.on_demand(kind, seat)) and not is_closing:
            yield source.standings(layer.views(np.arange(len(own)), True)), set()
        if kind == choices.CARD and not terms.rounds:
            yield np.column_stack([own, self._seen_by_card(layer, seat)]), set()
        if kind > choices.PLANNED and kind != choices.CARD and not is_closing:
            if terms.rounds:
                yield np.minimum(own, [terms.streak, terms.zero + 1]), _OTHERS | {SCORES}
                if by_lead and not goes_by_lead(self._seating):  # then the layout starts again
                    return
            yield own, _OTHERS
            self._require_few_questions(layer, seat)
        yield np.arange(len(own))[:, None], set()

    def _seen_by_card(self, layer: Standings, seat: int) -> Integers:
        """Return for each turn all that a card makes of the other scores."""
        cards = self.game(seat).seats.cards
        views = layer.views(np.arange(len(layer.turns)), False)
        measures = measures_of(self._terms, views, layer.players)
        rows = np.zeros((len(card.GRIDS), len(views)), np.int64)
        theirs = measures[:, card.THEIRS]
        for grid, situations in enumerate(cards.situations[seat]):
            for row, (least, above) in reversed(list(enumerate(situations.transpose(0, 2, 1)))):
                rows[grid, ((least <= measures) & (measures < above)).all(axis=1)] = row
        # Against any score up to this, going out gives all the lead that the card asks for.
        leads = cards.amounts[seat, card.OUT]
        harmless = self._terms.target - leads.max(axis=1, where=leads < card.NEVER, initial=0)
        return np.column_stack([*rows, np.maximum(theirs, harmless[rows[card.OUT]])])

    def _require_few_questions(self, layer: Standings, seat: int) -> None:
        player = self._seating.players[seat]
        count = self.game(seat).rolls.first_rolls[-1]
        layers = max(self._terms.rounds - layer.turn // layer.players, 1)
        asked = float(layer.turns["top"].sum(dtype=np.int64) + len(layer.turns)) * count * layers
        # A solution of other rules reads the whole position, so no answer serves twice.
        most = _MOST_ASKED if callable(player.how) else _MOST_ASKED / 500
        if asked > most:
            raise TooLarge(
                f"{player.name} looks at the other scores, so it would be asked about "
                f"{asked:.1e} rolls, and the most is {most:.0e}.",
                MEND,
            )

    def _write_jobs(self, layer: Standings, rows: Integers, jobs: Integers) -> None:
        seat = layer.turn % layer.players
        kind = self._seating.kinds[seat]
        has_table = kind <= choices.MAX_POINTS
        game = self._as_card_sees(seat) if kind == choices.CARD else self.game(seat, has_table)
        if (int(jobs[:, LAST_POT].max()) + 2) * len(game.slots.table) > MOST_PLACES:
            raise TooLarge("A turn has too many pots and ways to keep dice.", MEND)
        work = np.cumsum((jobs[:, LAST_POT] + 1) * len(game.rolls.counts)) // _BATCH
        batches = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(work)) + 1)
        written = in_parallel(partial(self._write_batch, game, layer, rows, jobs), batches)
        for batch, changes in zip(batches, written, strict=True):
            self._seating.context.options.progress(
                "Writing the strategies down", batch[0] / len(rows)
            )
            first = len(self.changes)
            jobs[batch, END] += first
            # Growing it in place takes no second copy, and the threads do not look at it.
            self.changes.resize(first + len(changes), refcheck=False)
            self.changes[first:].view(np.int32)[:] = changes.view(np.int32)

    def _write_batch(
        self, game: SeatedRace, layer: Standings, rows: Integers, jobs: Integers, batch: Integers
    ) -> NDArray[Any]:
        """Fill in some jobs, and return their changes."""
        views = layer.views(rows[batch], self._terms.rounds > 0)
        jobs = jobs[batch[0] : batch[-1] + 1]
        game = game._replace(seats=self._seating.tables_in_turn(game.seats, views))
        while True:
            writer = writer_for(game.slots, int(jobs[:, LAST_POT].max()), self._room)
            arguments = game, writer, views, jobs
            progress = self._seating.context.options.progress
            done = compiled(write_policies, arguments, version(), progress)(*arguments)
            if done < len(views):
                raise self._seating.failure(views[done])
            if writer.written[0] <= len(writer.changes):
                return writer.changes[: writer.written[0]]
            self._room = max(self._room, 2 * int(writer.written[0]))
