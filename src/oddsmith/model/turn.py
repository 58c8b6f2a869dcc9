"""The base class of one turn of a race written in Python, and the rules that every turn has."""

from typing import Any

from oddsmith.model import typed
from oddsmith.model.declarations import Rule
from oddsmith.model.errors import BadInput
from oddsmith.model.game import Game
from oddsmith.model.goal import READERS, Goal

SHARED_RULES = tuple(READERS)
VERBS = ("bank", "bust", "flood")
WON, BUSTED, FLOODED, BANKED = 1, 2, 3, 4  # how a turn ends, in place of a game's winners
UNSEEN = "A turn cannot read the pot, the scores or the players, so it has no {}."


class _SharedRule(Rule):
    """A rule that every race has, such as `target`, which is read just as in a rule file."""

    def read(self, name: str, value: object) -> Any:
        if name == "target" and not value and not self.default:  # a game of rounds needs no target
            return 0
        read = READERS[name](name, value)
        if type(read) is int:
            typed.number(name, read, self.least, self.most)
        return read


class Turn(Game):
    """One turn of a race. Oddsmith keeps the pot and the scores. See `docs/turns.md`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in SHARED_RULES:
            own = (vars(base) for base in cls.__mro__ if base is not Game)
            given = next((v[name] for v in own if name in v), getattr(Goal, name))
            declared = given if isinstance(given, Rule) else Rule(given)
            setattr(cls, name, _SharedRule(declared.default, declared.least, declared.most, name))

    def __getattr__(self, name: str) -> Any:
        if name in ("pot", "score", "scores"):
            raise BadInput(f"{UNSEEN.format(name)} If play depends on them, write a Game.")
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def bank(self) -> None:
        """End the turn, and add the pot to the score."""
        self._finish(BANKED)

    def bust(self) -> None:
        """End the turn, and lose the pot."""
        self._finish(BUSTED)

    def flood(self) -> None:
        """End the turn, and lose the pot and the score."""
        self._finish(FLOODED)
