"""A refusal that only the page has."""

from oddsmith.model.errors import OddsmithError


class Missing(OddsmithError):
    """No game, rules or job has the id asked for."""
