"""What the page can ask for, whatever carries its requests."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import Any

from oddsmith.model import typed
from oddsmith.model.errors import BadInput, OddsmithError, TooLarge, blaming
from oddsmith.model.files import MOST_CHARACTERS, parse_toml, text_of
from oddsmith.model.goal import MOST_PLAYERS
from oddsmith.model.rules import Rules
from oddsmith.race.race import Race
from oddsmith.race.rules import rule_file
from oddsmith.race.rules.words import as_toml
from oddsmith.store.cache import key_of
from oddsmith.table import record as records
from oddsmith.table.recorded_game import NotReady, RecordedGame, Stale
from oddsmith.table.stepper import Doubtful
from oddsmith.web import catalogue, history, house_rules, view
from oddsmith.web.boards import board_for
from oddsmith.web.boards.board import Board, Json
from oddsmith.web.errors import Missing
from oddsmith.web.form.answers import answers_for
from oddsmith.web.form.questions import fill_in
from oddsmith.web.games import MOST_GAMES, Games
from oddsmith.web.work import PAGES, Work

Asked = Mapping[str, Any]  # a request's JSON, with any `id` in its address

_STATUS = {Missing: 404, NotReady: 409, Stale: 409, TooLarge: 413}
_HOUSE, _GAME = "house:", "game:"  # before the id in a reference to rules


class Handlers:
    """Any request may be repeated: it changes nothing the second time."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._games = Games(work)
        self._routes: dict[str, Callable[[Asked], Json]] = {
            "GET home": self.home,
            "POST about": self.about,
            "POST recent": self.recent,
            "POST games": self.create,
            "GET games/{id}": self.game,
            "POST games/{id}/resume": self.resume,
            "POST games/{id}/steps": self.step,
            "POST games/{id}/again": self.play_again,
            "POST games/{id}/title": self.retitle,
            "POST games/{id}/delete": self.delete,
            "GET games/{id}/advice": self.advice,
            "GET games/{id}/history": self.history,
            "GET games/{id}/review": self.review,
            "GET games/{id}/record": self.record,
            "POST open-record": self.open_record,
            "POST open-rules": self.open_rules,
            "POST check-rules": self.check_rules,
            "POST save-rules": self.save_rules,
            "POST delete-rules": self.delete_rules,
            "POST adopt-rules": self.adopt_rules,
            "POST pages": self.page,
            "POST jobs/{id}/cancel": self.cancel,
        }

    def answer(self, method: str, path: str, asked: Asked) -> tuple[int, Json]:
        """Return the status and the answer of a request, such as `GET games/1234abcd`."""
        parts = path.split("/")
        if len(parts) > 1:
            asked = {**asked, "id": parts[1]}
            parts[1] = "{id}"
        try:
            if not (handle := self._routes.get(f"{method} {'/'.join(parts)}")):
                raise Missing("This page is out of date. Reload it.")
            return 200, handle(asked)
        except OddsmithError as error:
            return refusal(error)

    def _rules(self, reference: object) -> Rules:
        """Return a built-in game, `house:ID`, `game:ID`, or the race of some settings."""
        if not isinstance(reference, str):
            return catalogue.race_from(reference)
        if reference.startswith(_GAME):
            with self._games.entered(reference.removeprefix(_GAME)) as (recorded, _):
                return recorded.stepper.rules_at(recorded.now)
        if reference.startswith(_HOUSE):
            saved = house_rules.find(reference.removeprefix(_HOUSE))
            if not saved.rules:
                raise BadInput(f"{saved.path.name}: {saved.problem}")
            return catalogue.race_of(saved.rules)
        if not self._is_offered(reference):
            raise Missing("There are no such rules.")
        return self._work.rules(reference)

    def _is_offered(self, reference: object) -> bool:
        return any(entry["rules"] == reference for entry in self._work.offered())

    def empty_home(self) -> Json:
        """Return what `home` does before anything has been saved."""
        limits = {"most_players": MOST_PLAYERS, "most_name": records.MOST_NAME}
        return {"built_in": self._work.offered(), "house": [], "names": [], "latest": None} | limits

    def home(self, asked: Asked) -> Json:
        """Return the games that can be started, and who has played lately."""
        latest = next((game for game in self._games.recent() if "players" in game), None)
        return self.empty_home() | {
            "house": [
                {"rules": _HOUSE + saved.path.stem, "name": saved.name, "problem": saved.problem}
                for saved in house_rules.every()
            ],
            "names": self._games.names(),
            "latest": latest,
        }

    def about(self, asked: Asked) -> Json:
        """Return how a game is played, to any other `target`, and what there is to choose."""
        rules = self._rules(asked.get("rules"))
        if isinstance(rules, Race) and asked.get("target"):
            with suppress(OddsmithError):  # it may be half typed, and starting the game checks it
                rules = catalogue.with_target(rules, asked["target"])
        race = rules if isinstance(rules, Race) else None
        stepper, start = catalogue.first_moment(rules)
        machines = [
            dict(zip(("strategy", "name", "about"), (each, *catalogue.MACHINES[each]), strict=True))
            for each in self._work.machines(rules)
        ]
        return {
            "name": rules.name,
            "sentences": board_for(stepper).how_to_play(start),
            "target": race.target if race and not race.rounds else None,
            "caveat": "" if self._work.can_solve(rules) else _unsolved(race),
            "has_scores": bool(race),
            "has_form": bool(race and race.has_dice),
            "machines": machines,
            "pages": self._work.pages(rules),
        }

    def recent(self, asked: Asked) -> Json:
        """Return the latest games."""
        count = typed.number("count", asked.get("count"), 1, 2 * MOST_GAMES)
        games = list(islice(self._games.recent(), count + 1))
        return {"games": games[:count], "has_more": len(games) > count}

    def create(self, asked: Asked) -> Json:
        """Start a game."""
        self._games.create(asked, self._rules(asked.get("rules")))
        return self.resume({"id": asked["id"]})

    def play_again(self, asked: Asked) -> Json:
        """Start a game with the same people and rules."""
        return self.resume({"id": self._games.play_again(asked["id"])})

    def _view(self, recorded: RecordedGame, board: Board, again: bool = False) -> Json:
        return {"jobs": self._work.awaited(recorded, again), **view.of_game(recorded, board)}

    def game(self, asked: Asked) -> Json:
        """Return a game as it stands."""
        with self._games.entered(asked["id"]) as (recorded, board):
            return self._view(recorded, board)

    def resume(self, asked: Asked) -> Json:
        """Let any machine play that has been waiting. With `again`, stopped work starts anew."""
        with self._games.entered(asked["id"]) as (recorded, board):
            self._work.awaited(recorded, asked.get("again") is True)
            recorded.play_on()
            return self._view(recorded, board)

    def step(self, asked: Asked) -> Json:
        """Make a step, `throw` simulated dice, or `undo`."""
        revision = typed.number("revision", asked.get("revision"))
        step = asked.get("step")
        receipt = typed.line("receipt", asked["receipt"]) if "receipt" in asked else ""
        with self._games.entered(asked["id"]) as (recorded, board):
            if step == "undo":
                recorded.undo(revision, receipt, board.is_within_step)
            else:
                wanted = None if step == "throw" else typed.mapping("step", step)
                recorded.steps(lambda now: board.steps(now, wanted), revision, receipt)
            return self._view(recorded, board)

    def advice(self, asked: Asked) -> Json:
        """Return the players' prospects, and the moves ranked. No step waits for this."""
        with self._games.entered(asked["id"]) as (recorded, _):
            now = recorded.now
            revision = recorded.record.revision
        return {"revision": revision, **view.advice(recorded, now)}

    def retitle(self, asked: Asked) -> Json:
        """Give a game a title."""
        with self._games.entered(asked["id"]) as (recorded, board):
            recorded.retitle(records.read_title(asked.get("title")))
            return view.summary(recorded, board)

    def delete(self, asked: Asked) -> Json:
        """Delete a game."""
        self._games.delete(asked["id"])
        return {}

    def history(self, asked: Asked) -> Json:
        """Return a game's score sheet, chart and log."""
        with self._games.entered(asked["id"]) as (recorded, board):
            return history.of_game(recorded, board)

    def review(self, asked: Asked) -> Json:
        """Return a game's luck and mistakes."""
        with self._games.entered(asked["id"]) as (recorded, board):
            return history.review(recorded, board)

    def record(self, asked: Asked) -> Json:
        """Return a game's file."""
        with self._games.entered(asked["id"]) as (recorded, _):
            return {"name": recorded.path.name, "text": recorded.record.text()}

    def open_record(self, asked: Asked) -> Json:
        """Add an uploaded record to the games. The same file always gives the same game."""
        name, text = _uploaded(asked.get("file"), records.MOST_CHARACTERS)
        game = key_of(text)
        with blaming(name):
            self._games.add(game, records.parse(text))
        return {"id": game}

    def open_rules(self, asked: Asked) -> Json:
        """Return the form's answers for some rules, or for an uploaded `file`."""
        reference = asked.get("rules")
        saved = None
        if "file" in asked:
            name, text = _uploaded(asked["file"], MOST_CHARACTERS)
            with blaming(name):
                rules = rule_file.from_settings(parse_toml(text), PurePath(name).stem)
        elif isinstance(race := self._rules(reference), Race) and race.has_dice:
            rules = race
        else:
            raise BadInput(f"{race.name} has no house rules to set here.")
        answers = answers_for(rules)
        if isinstance(reference, str) and reference.startswith(_HOUSE):
            saved = house_rules.find(reference.removeprefix(_HOUSE))
        else:
            is_built_in = self._is_offered(reference)
            answers["name"] = house_rules.unused_name(
                f"Our {rules.name}" if is_built_in else rules.name
            )
        return {"answers": answers, "saved": saved and _saved(saved)}

    def check_rules(self, asked: Asked) -> Json:
        """Return the form with some answers, and their rules in words and as a file."""
        form, race = fill_in(_answers(asked))
        file = race and {
            "name": f"{house_rules.file_stem(race.name)}.toml",
            "text": f"{as_toml(race)}\n",
        }
        return {
            "sections": form.sections,
            "problem": form.problem,
            "sentences": race and race.sentences(),
            "file": file,
        }

    def save_rules(self, asked: Asked) -> Json:
        """Save the rules that some answers give. They may change those that were `saved`."""
        _, race = fill_in(_answers(asked))
        if not race:
            raise BadInput("Some answers need mending first.")
        earlier = typed.mapping("saved", asked.get("saved") or {})
        return _saved(house_rules.save(race, earlier.get("version")))

    def delete_rules(self, asked: Asked) -> Json:
        """Delete some house rules."""
        house_rules.delete(str(asked.get("rules")).removeprefix(_HOUSE))
        return {}

    def adopt_rules(self, asked: Asked) -> Json:
        """Save the house rules that a browser kept for itself under Oddsmith 0.1.0."""
        race = catalogue.race_from(
            records.without_words(typed.mapping("rules", asked.get("rules")))
        )
        return _saved(house_rules.adopt(race))

    def page(self, asked: Asked) -> Json:
        """Return the job that writes a card or a report, which starts if need be."""
        kind = typed.keyword("kind", asked.get("kind"), PAGES)
        return self._work.page(kind, self._rules(asked.get("rules")), asked.get("again") is True)

    def cancel(self, asked: Asked) -> Json:
        """End a job."""
        self._work.cancel(asked["id"])
        return {}


def refusal(error: OddsmithError) -> tuple[int, Json]:
    """Return the status and the answer for an error."""
    answer: Json = {"problem": str(error)}
    if isinstance(error, Doubtful):
        answer["doubt"] = error.doubt
    if error.flaw:
        answer |= {"problem": error.flaw.words, "field": error.flaw.key}
    return _STATUS.get(type(error), 400), answer


def _unsolved(race: Race | None) -> str:
    advice = "Advice is for the most points a turn" if race else "It gives no advice"
    return f"This app has not solved these rules. {advice}."


def _answers(asked: Asked) -> dict[str, str]:
    return {key: str(text) for key, text in typed.mapping("answers", asked.get("answers")).items()}


def _saved(saved: house_rules.Saved) -> Json:
    return {"rules": _HOUSE + saved.path.stem, "name": saved.name, "version": saved.version}


def _uploaded(file: object, most: int) -> tuple[str, str]:
    """Return the name and the text of a file, which comes in Base64."""
    given = typed.mapping("file", file)
    name = typed.line("A file's name", given.get("name"))
    try:
        data = b64decode(str(given.get("data")), validate=True)
    except ValueError:
        raise BadInput("The file did not arrive whole. Try again.") from None
    with blaming(name):
        return name, text_of(data, most)
