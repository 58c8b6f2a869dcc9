"""Playing at a prompt: showing each step, and turning what is typed into the next."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from typing import Any

from oddsmith.arena.wording import amount, loss
from oddsmith.model import typed
from oddsmith.model.advice import MixedMove
from oddsmith.model.errors import BadInput, OddsmithError, unknown
from oddsmith.model.mixing import how_often
from oddsmith.model.rules import Move
from oddsmith.model.text import titled, wrapped
from oddsmith.race.race import Race
from oddsmith.race.rules.banking import banks_left_out
from oddsmith.table.race_stepper import RaceStepper
from oddsmith.table.record import SIMULATED, Step, folder, strategy_in
from oddsmith.table.recorded_game import RecordedGame
from oddsmith.table.review import Review
from oddsmith.table.stepper import Doubtful

_HELP = """\
Type the faces rolled, or a move's number or its words. Or:
  hint              rank the moves
  undo              take back the last step
  quit              stop; the game is saved"""
_RACE_HELP = """
  banked 400 2      end a turn with 400 banked and 2 dice left
  bust, flood       end a turn with nothing
  score NAME 3200   correct a score
  passed 400        correct the amount to piggyback on
  round 3           correct the round
  add NAME [SCORE]  seat a player, to play last
  drop NAME         take a player out"""
_MOST_LISTED = 30  # moves


class Terminal:
    """One game at a prompt. Advice comes unasked with real dice, and on request in practice."""

    def __init__(self, recorded: RecordedGame) -> None:
        self._recorded = recorded
        self._stepper = recorded.stepper
        self._is_practice = recorded.record.dice == SIMULATED
        self._told = len(recorded.moments)
        self._listed: list[Move] = []
        self._doubted: Step | None = None  # the step that a yes would make
        self._round = 0  # the last that was announced

    def run(self) -> None:
        """Play until the game ends or the player quits, and then say where it is saved."""
        recorded = self._recorded
        print(f"{self._stepper.rules_at(recorded.now).name}. Type help for what you can do.")
        try:
            with suppress(EOFError):
                self._play()
        finally:
            words = ["oddsmith", "review" if recorded.now.result else "play", str(recorded.path)]
            if "path" in (game := recorded.record.game) and recorded.path.parent != folder():
                words += ["--game", f"{game['path']}:{game['name']}"]
            command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
            print(f"\nSaved. `{command}` opens it.")

    def _play(self) -> None:
        recorded = self._recorded
        shown = None
        while True:
            recorded.play_on()
            self._tell()
            if shown != recorded.record.revision:
                shown = recorded.record.revision
                self._show(with_hint=not self._is_practice)
            line = input("> ").strip()
            if self._command_in(line) in ("quit", "q", "exit") or (
                recorded.now.result and not line
            ):
                return
            try:
                self._obey(line)
            except OddsmithError as error:
                print(error)

    def _command_in(self, line: str) -> str | None:
        """Return a line's first word, unless it is a move or a roll: `q` may be a queen."""
        if line.lower() in map(str.lower, self._listed) or self._is_roll(line):
            return None
        return line.partition(" ")[0].lower()

    def _is_roll(self, line: str) -> bool:
        now = self._recorded.now
        return (
            isinstance(self._stepper, RaceStepper)
            and not now.result
            and self._stepper.is_roll(now, line)
        )

    def _tell(self) -> None:
        moments = self._recorded.moments
        for moment in moments[self._told :]:
            if moment.said:
                print(moment.told)
        self._told = len(moments)

    def _show(self, with_hint: bool) -> None:
        now = self._recorded.now
        if now.result:
            self._listed = []
            print(f"\n{self._recorded.outcome()}\n\n{Review(self._recorded)}")
            print("\nPress Enter to finish, or type undo.")
            return
        self._announce_round()
        print(f"\n{titled(now.mover.name, self._stepper.describe(now))}")
        self._listed = list(self._stepper.moves(now))
        if not self._listed:
            print(self._stepper.question(now) + (" Press Enter." if self._is_practice else ""))
            return
        notes = dict.fromkeys(self._listed, "")
        is_rough = False
        if with_hint:
            try:
                advice = self._recorded.advice(now)
            except OddsmithError as error:
                print(f"No advice: {error}")
            else:
                self._listed = [ranked.move for ranked in advice]
                is_rough = advice.approximate
                for ranked in advice:
                    move, value, cost, _ = ranked
                    costs = f"costs {loss(advice.objective, cost)}" if cost else "best"
                    if isinstance(ranked, MixedMove) and 0 < ranked.chance < 1:
                        costs = f"best, {how_often(ranked.chance)}"
                    notes[move] = f"{amount(advice.objective, value, 2):>8}  {costs}"
        width = max(map(len, self._listed[:_MOST_LISTED]))
        for number, move in enumerate(self._listed[:_MOST_LISTED], 1):
            print(f"{number:3}. {move:{width}}  {notes[move]}".rstrip())
        if len(self._listed) > _MOST_LISTED:
            print(f"and {len(self._listed) - _MOST_LISTED:,} more, to '{self._listed[-1]}'.")
        if isinstance(self._stepper, RaceStepper):
            for sentence in banks_left_out(self._stepper.rules_at(now), now.position):
                print(wrapped(sentence))
        if is_rough:
            print("These figures are approximate.")

    def _announce_round(self) -> None:
        now = self._recorded.now
        rules = self._stepper.rules_at(now)
        if isinstance(rules, Race) and rules.rounds:
            round_ = self._stepper.valued(now)[0].round + 1
            if round_ != self._round:
                print(f"\nRound {round_} of {rules.rounds}.")
            self._round = round_

    def _obey(self, line: str) -> None:
        recorded = self._recorded
        word = self._command_in(line)
        doubted = self._doubted
        self._doubted = None
        answer = line.partition(" ")[0].lower()
        if doubted and answer in ("y", "yes"):
            recorded.step({**doubted, "sure": True}, recorded.record.revision)
        elif doubted and answer in ("n", "no", ""):
            print("Nothing was recorded.")
        elif word in ("help", "?"):
            print(_HELP + _RACE_HELP * isinstance(self._stepper, RaceStepper))
        elif word == "hint":
            self._show(with_hint=True)
        elif word == "undo":
            before = recorded.moments
            recorded.undo(recorded.record.revision)
            self._told = len(recorded.moments)
            print(f"Taken back: {before[self._told].told}")
        else:
            step = (
                self._race_step(word, line.split()[1:])
                if isinstance(self._stepper, RaceStepper)
                else None
            )
            try:
                recorded.step(step or self._plain_step(line), recorded.record.revision)
            except Doubtful as doubt:
                self._doubted = step
                print(f"{doubt} Type yes or no.")

    def _plain_step(self, line: str) -> Step | None:
        if self._is_roll(line):
            return {"roll": line}
        if not self._listed:
            faces = re.sub(r"^roll(ed)?[\s=:]*", "", line, flags=re.IGNORECASE)
            if not faces and not self._is_practice:
                raise BadInput(self._stepper.question(self._recorded.now))
            return {"roll": faces} if faces else None
        if not line and len(self._listed) == 1:
            return {"move": self._listed[0]}
        if line.isdecimal():
            return {
                "move": self._listed[
                    typed.number("A move's number", line, 1, len(self._listed)) - 1
                ]
            }
        return {"move": line}

    def _race_step(self, word: str | None, rest: list[str]) -> Step | None:
        now = self._recorded.now
        if word in ("bust", "flood"):
            return {"lose": "turn" if word == "bust" else "score"}
        for entry in rest:
            typed.refuse_split_thousands(entry)
        if word == "banked" or (word == "bank" and rest and typed.is_numeral(rest[0])):
            left = (
                {"hand": rest[1:]}
                if len(rest) > 2 or "," in "".join(rest[1:])
                else {"left": "".join(rest[1:]) or None}
            )
            return {"bank": "".join(rest[:1]), **left}
        if word not in ("score", "passed", "round", "add", "drop"):
            return None
        table: list[dict[str, Any]] = [
            {"player": player, "score": score, "busts": busts}
            for player, score, busts in zip(
                now.order, now.position.score, now.position.busts, strict=True
            )
        ]
        if word == "round":
            return {"table": table, "round": typed.number("The round", " ".join(rest), 1)}
        if word == "passed":
            if not now.offer:
                raise BadInput("Nothing has been passed on to this turn.")
            return {"table": table, "passed": typed.number("The amount", " ".join(rest))}
        has_score = word != "drop" and len(rest) > 1 and typed.is_numeral(rest[-1])
        name = " ".join(rest[: len(rest) - has_score])
        score = rest[-1] if has_score else 0
        if word == "add":
            return {
                "table": [*table, {"name": name, "strategy": strategy_in(name), "score": score}]
            }
        names = [now.seats[player].name.casefold() for player in now.order]
        if word == "score" and not has_score:
            raise BadInput(f"Give a name and a score, as in: score {now.mover.name} 3200")
        if name.casefold() not in names:
            raise unknown("player", name, [now.seats[player].name for player in now.order])
        place = names.index(name.casefold())
        table[place : place + 1] = [table[place] | {"score": score}] if word == "score" else []
        return {"table": table}
