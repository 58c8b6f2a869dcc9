"""Looking, during a long search, for the reason that it is long."""

import logging
import time
from typing import Any

from oddsmith.graph.climbing import require_bounded_fields
from oddsmith.graph.growth import GrowthCheck
from oddsmith.graph.schema import Schema
from oddsmith.graph.sharing import unshared_throw

_LONG = 2  # seconds
_log = logging.getLogger("oddsmith")


class SearchMonitor:
    """Refuses a game that has no end of positions, and says what would make a slow one quick."""

    def __init__(self, schema: Schema, may_guess: bool = True) -> None:
        """With `may_guess` false, a game is refused only if it is proved to have no end."""
        self._schema = schema
        self._may_guess = may_guess
        self._check_growth = GrowthCheck(schema)
        self._due: float | None = time.monotonic() + _LONG

    def __call__(self, found: Any, count: int, is_long: bool = False) -> None:
        """Check a search that has `count` positions, of which `found` are the latest.

        The slower checks run once: after two seconds, or sooner if the caller knows it `is_long`.
        """
        self._check_growth(found)
        if self._due is None or not (is_long or time.monotonic() > self._due):
            return
        self._due = None
        if self._may_guess:
            require_bounded_fields(self._schema, found, count)
        if not self._schema.is_advised and (advice := unshared_throw(self._schema, found)):
            self._schema.is_advised = True
            _log.warning("%s", advice)
